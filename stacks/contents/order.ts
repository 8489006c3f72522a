import { addonSteps, hasMonitoring, servedByRelease } from "../../constructs/addons/order";
import type { ChosenAddon, KnownCluster } from "../../constructs/addons/plan";
import type { Delivery } from "../../constructs/addons/settings";
import { karpenterStep } from "../../constructs/karpenter/on-cluster";
import type { KarpenterSpec } from "../../constructs/karpenter/schema";
import type { HelmReleaseSpec } from "../../constructs/kubernetes/helm/schema";
import { InstallOrder } from "../../constructs/kubernetes/order/install-order";
import { stepsOf, type Contents } from "../../constructs/kubernetes/order/steps";

interface Spec extends Contents {
  readonly releases: Contents["releases"] & Readonly<Record<string, HelmReleaseSpec>>;
  readonly delivery: Delivery;
}

interface Operators {
  readonly chosen: readonly ChosenAddon[];
  readonly cluster: KnownCluster;
  readonly karpenter?: KarpenterSpec;
}

/** The order of all that a fleet file installs on one cluster. The rules and the stack both read it. */
export function installOrderOf(spec: Spec, { chosen, cluster, karpenter }: Operators): InstallOrder {
  return new InstallOrder([
    ...(karpenter ? [karpenterStep(karpenter, hasMonitoring(chosen, spec.delivery, "helm"))] : []),
    ...addonSteps(chosen, cluster, spec.delivery),
    ...stepsOf(spec, (key) => servedByRelease(spec.releases[key] as HelmReleaseSpec)),
  ]);
}
