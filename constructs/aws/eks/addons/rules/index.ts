import type { Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { addonHasNoNode, addonMayHang } from "./addon-has-no-node";
import { addonInWrongStack } from "./addon-in-wrong-stack";
import { addonVersionSkew } from "./addon-version-skew";
import { invalidAddonConfiguration } from "./invalid-addon-configuration";
import { nodesWithoutCni } from "./nodes-without-cni";
import { providedByAutoMode } from "./provided-by-auto-mode";
import { unusableAddonRole } from "./unusable-addon-role";

export const eksAddonRules: Rule<NewClusterSubject>[] = [
  addonInWrongStack,
  addonHasNoNode,
  addonMayHang,
  addonVersionSkew,
  invalidAddonConfiguration,
  nodesWithoutCni,
  providedByAutoMode,
  unusableAddonRole,
];
