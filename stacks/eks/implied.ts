// The settings of a cluster that follow from what the fleet file puts on it.
import { serviceAccountsOf } from "../../constructs/aws/eks/addons/known";
import { eksAddonSchema, listedAddons, type EksAddonsSpec } from "../../constructs/aws/eks/addons/schema";
import { coreDnsPlacement } from "../../constructs/aws/eks/core-dns";
import { capacityOf } from "../../constructs/aws/eks/facts";
import { isWindowsClass } from "../../constructs/karpenter/windows";
import { runAccess } from "../bootstrap/access";
import type { FleetCluster } from "../fleet/cluster-kind";
import type { EksClusterSpec } from "./schema";

type NewSpec = Exclude<EksClusterSpec, { existing: true }>;

export function withImplied(cluster: FleetCluster<EksClusterSpec>): FleetCluster<EksClusterSpec> {
  const { name, spec } = cluster;
  if (spec.existing) return cluster;
  const hasWindowsClass = Object.values(spec.karpenter?.nodeClasses ?? {}).some(isWindowsClass);
  const eksAddons = { ...spec.eksAddons, ...withOwnRoles(spec), ...lateCoreDns(name, spec) };
  const access = { ...runAccess(cluster), ...spec.access };
  return { ...cluster, spec: { ...spec, access, windows: spec.windows ?? (hasWindowsClass || undefined), eksAddons } };
}

/** With no node group or Fargate profile to run on, CoreDNS waits for Karpenter's nodes. */
function lateCoreDns(name: string, spec: NewSpec): EksAddonsSpec {
  const { coredns = eksAddonSchema.parse({}) } = spec.eksAddons;
  if (!coredns || coredns.stack !== undefined || spec.autoMode) return {};
  const pools = Object.values(spec.karpenter?.nodePools ?? {});
  const hasOpenPool = pools.some(({ template }) => (template.spec.taints ?? []).length === 0);
  const isFromChart = Object.values(spec.releases).some(({ chart }) => /(^|\/)coredns$/.test(chart));
  const isLate = hasOpenPool && !isFromChart && coreDnsPlacement(capacityOf({ ...spec, name })) === undefined;
  return isLate ? { coredns: { ...coredns, stack: "addons" } } : {};
}

/** A service account has one role, so an add-on gets none where a workload role is for its account. */
function withOwnRoles({ eksAddons, workloadRoles }: NewSpec): EksAddonsSpec {
  const taken = Object.entries(workloadRoles).map(
    ([key, role]) => `${role.namespace}/${role.serviceAccount.name ?? key}`,
  );
  return Object.fromEntries(
    listedAddons(eksAddons)
      .filter(([, { identity, roleArn }]) => identity === undefined && roleArn === undefined)
      .filter(([key, addon]) =>
        serviceAccountsOf(key, addon).some((one) => taken.includes(`${one.namespace}/${one.name}`)),
      )
      .map(([key, addon]) => [key, { ...addon, identity: "none" }]),
  );
}
