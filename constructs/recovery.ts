import { eksLookups } from "./aws/eks/recovery";
import { iamLookups } from "./aws/iam/recovery";
import { queueLookups } from "./aws/queue/recovery";
import { vpcLookups } from "./aws/vpc/recovery";
import { gkeLookups } from "./gcp/gke/recovery";
import { IDEMPOTENT, type Lookup, type Lookups } from "./terraform/recovery";

/** Every feature's resource types. A test fails for a type of AWS or Google that an example makes and this lacks. */
export const LOOKUPS: Lookups = {
  ...iamLookups,
  ...vpcLookups,
  ...queueLookups,
  ...eksLookups,
  ...gkeLookups,
};

/** How to search for objects of a type, if they need it. */
export function lookupOf(type: string): Lookup | undefined {
  const entry = LOOKUPS[type];
  return entry === IDEMPOTENT ? undefined : entry;
}
