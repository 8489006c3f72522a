import { ACCOUNT_KINDS } from "./account";
import { EC2_KINDS } from "./ec2";
import { EKS_KINDS } from "./eks";
import { GOOGLE_KINDS } from "./google";
import type { Kind } from "./kind";
import { VPC_KINDS } from "./vpc";

/** By resource type. Keelson's other types need no search: making one a second time gives the same object. */
export const KINDS: ReadonlyMap<string, Kind> = new Map(
  Object.entries({ ...ACCOUNT_KINDS, ...VPC_KINDS, ...EC2_KINDS, ...EKS_KINDS, ...GOOGLE_KINDS }),
);
