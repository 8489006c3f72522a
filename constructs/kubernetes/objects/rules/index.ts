import type { Rule } from "../../../core";
import { unseenPodsMayNotRun } from "../../helm/rules/pods-may-not-run";
import { Inventory } from "../inventory";
import { budgetBlocksDrain } from "./budget-blocks-drain";
import { cannotRender } from "./cannot-render";
import { claimNeverBinds } from "./claim-never-binds";
import { crdBesideItsObjects } from "./crd-beside-its-objects";
import { invalidCustomResource } from "./invalid-custom-resource";
import { kindNotServed } from "./kind-not-served";
import { missingForPod } from "./missing-for-pod";
import { missingNamespace } from "./missing-namespace";
import { podSecurity } from "./pod-security";
import { removedApi } from "./removed-api";
import { twoOwners } from "./two-owners";
import { unschedulable } from "./unschedulable";
import { unservedApiVersion } from "./unserved-api-version";

/** The rules whose problems are reported even beside other errors. Paths are relative to the cluster. */
export const objectRules: Rule<Inventory>[] = [
  cannotRender,
  removedApi,
  crdBesideItsObjects,
  unservedApiVersion,
  twoOwners,
];

/** The rules whose problems are reported only if there is no other error, which they would repeat. */
export const objectNeedsRules: Rule<Inventory>[] = [
  kindNotServed,
  invalidCustomResource,
  missingNamespace,
  missingForPod,
  claimNeverBinds,
  podSecurity,
  unschedulable,
  unseenPodsMayNotRun,
  budgetBlocksDrain,
];
