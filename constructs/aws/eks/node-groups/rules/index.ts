import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { conflictingNodeSettings } from "./conflicting-node-settings";
import { duplicateGroupName } from "./duplicate-group-name";
import { noEfa } from "./no-efa";
import { nodeVersionSkew } from "./node-version-skew";
import { nodesSpanZones } from "./nodes-span-zones";
import { windowsUnsupported } from "./windows-unsupported";

export const nodeGroupRules: Rule<NewClusterSubject>[] = [
  conflictingNodeSettings,
  duplicateGroupName,
  noEfa,
  nodeVersionSkew,
  nodesSpanZones,
  windowsUnsupported,
];
