import { bottlerocketSettings, tablesOutsideSettings } from "../../../../aws/bottlerocket";
import { dnsAddressesIn, removedFlags, strayDns } from "../../../../aws/kubelet";
import { known, mapAt, quote, suggest, type Rule } from "../../../../core";
import { KARPENTER_VERSION } from "../../../versions";
import { aliasOf, familyOf, isBefore, type ClassSubject } from "../subject";

/**
 * The fields of `BottlerocketKubernetes` in Karpenter 1.14.1. Karpenter rewrites the `kubernetes` table from these, and
 * drops any other key.
 */
const KUBERNETES_SETTINGS =
  `allowed-unsafe-sysctls api-server cloud-provider cluster-certificate cluster-dns-ip cluster-domain cluster-name
  container-log-max-files container-log-max-size container-log-max-workers container-log-monitor-interval
  cpu-cfs-quota-enforced cpu-manager-policy cpu-manager-policy-options cpu-manager-reconcile-period
  credential-providers device-ownership-from-security-context event-burst event-qps eviction-hard
  eviction-max-pod-grace-period eviction-soft eviction-soft-grace-period hostname-override-source ids-per-pod
  image-gc-high-threshold-percent image-gc-low-threshold-percent kube-api-burst kube-api-qps kube-reserved
  log-level max-pods memory-manager-policy node-labels node-taints pod-pids-limit registry-burst registry-qps
  seccomp-default server-tls-bootstrap shutdown-grace-period shutdown-grace-period-for-critical-pods
  single-process-oom-kill static-pods system-reserved topology-manager-policy topology-manager-policy-options
  topology-manager-scope`.split(/\s+/);

export const classFlagRemoved: Rule<ClassSubject> = {
  name: "karpenter/removed-kubelet-flag",
  severity: "error",
  summary: "User data passes a flag that the kubelet no longer has.",
  check: ({ nodeClass, cluster }) =>
    removedFlags(known(nodeClass.userData), cluster.kubernetesVersion, aliasOf(nodeClass) === undefined),
};

export const classDnsOutsideCluster: Rule<ClassSubject> = {
  name: "karpenter/dns-outside-cluster",
  severity: "warning",
  summary: "A node class gives its pods a private DNS address in neither the VPC nor the Services' range.",
  *check({ nodeClass: { kubelet, userData }, cluster: { addresses } }) {
    yield* strayDns(kubelet?.clusterDNS ?? [], addresses, ["kubelet", "clusterDNS"]);
    yield* strayDns(dnsAddressesIn(known(userData)), addresses, ["userData"]);
  },
};

export const classUserDataDropped: Rule<ClassSubject> = {
  name: "karpenter/dropped-user-data",
  severity: "warning",
  summary: "Karpenter drops a part of Bottlerocket's user data when it adds its own.",
  *check({ nodeClass, karpenterVersion }) {
    if (familyOf(nodeClass) !== "Bottlerocket") return;
    const userData = known(nodeClass.userData);
    yield* tablesOutsideSettings(userData);
    if (isBefore(KARPENTER_VERSION, karpenterVersion)) return;
    for (const key of Object.keys(mapAt(bottlerocketSettings(userData), "settings", "kubernetes"))) {
      if (KUBERNETES_SETTINGS.includes(key)) continue;
      yield {
        path: ["userData"],
        message: `Karpenter does not know ${quote(key)} in [settings.kubernetes], and drops it.`,
        fix: suggest(key, KUBERNETES_SETTINGS),
      };
    }
  },
};
