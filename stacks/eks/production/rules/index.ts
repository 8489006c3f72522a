// The rules that a cluster asks for with `production: true`.
import type { Rule } from "../../../../constructs/core/rule";
import type { EksClusterSpec } from "../../schema";
import { openEndpoint } from "./open-endpoint";
import { singleZone } from "./single-zone";
import { noDeletionProtection } from "./no-deletion-protection";
import { noAuditLog } from "./no-audit-log";
import { latestImage } from "./latest-image";
import { unlimitedPool } from "./unlimited-pool";

export const productionRules: Rule<EksClusterSpec>[] = [
  openEndpoint,
  singleZone,
  noDeletionProtection,
  noAuditLog,
  latestImage,
  unlimitedPool,
];
