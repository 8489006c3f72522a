// What the package exports beside the constructs of a cloud or of Kubernetes.
export { formatProblem, KeelsonError, type Problem, type Severity } from "../core/problem";
export type { Waiver } from "../core/rule";
export type { ComponentProps, Dependency } from "../terraform/component.construct";
export { useMirrors } from "../kubernetes/mirrors.construct";
export { TerraformFile, type TerraformFileProps } from "../terraform/stack-files.construct";
export type { Transform, Transforms } from "../terraform/transform";
export type { Finding, Rule } from "../core/rule";
export type { ChartValueNames } from "../kubernetes/helm/chart";
export type { ChartPod } from "../kubernetes/scheduling/placement";
export type { Leftovers } from "../kubernetes/teardown/guard";
export { catalogue } from "../addons";
export {
  defineAddon,
  type AddonApiNeed,
  type AddonChart,
  type AddonCluster,
  type AddonContext,
  type AddonDefinition,
  type AddonEvent,
  type AddonImage,
  type AddonPlatform,
  type AddonRuleSubject,
  type AddonWorkload,
  type IgnoredDifference,
} from "../addons/definition";
