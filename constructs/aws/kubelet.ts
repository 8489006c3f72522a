// What user data tells the kubelet, for node groups and Karpenter's node classes alike.
import {
  compareVersions,
  isToken,
  listAt,
  mapAt,
  PRIVATE_RANGES,
  rangeHolding,
  valueAt,
  type AnyMap,
  type Finding,
  type Path,
} from "../core";
import { parseAppliedYaml } from "../core/yaml";
import { bottlerocketSettings } from "./bottlerocket";
import type { AddressFacts } from "./eks/networking/vpc-cni";
import { boundaryOf } from "./eks/node-groups/user-data";
import { NODE_SKEW } from "./eks/fields";

/** The flags that each kubelet version removed. They come from the changelog, and from running each version except 1.35. */
const REMOVED_FLAGS: Readonly<Record<string, string>> = {
  "1.25": `cni-bin-dir cni-cache-dir cni-conf-dir docker-endpoint docker-root dynamic-config-dir network-plugin
    experimental-kernel-memcg-notification image-pull-progress-deadline network-plugin-mtu non-masquerade-cidr`,
  "1.29": `add-dir-header alsologtostderr container-runtime log-backtrace-at log-dir log-file log-file-max-size
    logtostderr master-service-namespace one-output skip-headers skip-log-headers stderrthreshold`,
  "1.30": "azure-container-registry-config",
  "1.31": "iptables-drop-bit iptables-masquerade-bit keep-terminated-pod-volumes",
  "1.34": "cloud-config register-schedulable",
  "1.35": "pod-infra-container-image",
};

/** The ranges that EKS chooses between for Services. */
const DEFAULT_SERVICE_RANGES = ["10.100.0.0/16", "172.20.0.0/16"];

/** `spec.kubelet` of each NodeConfig, alone or in a MIME archive. */
function kubeletsIn(userData: string): AnyMap[] {
  const boundary = boundaryOf(userData);
  const parts = boundary
    ? userData.split(`--${boundary}`).map((part) => part.replace(/^[^]*?\n\r?\n/, ""))
    : [userData];
  return parts
    .filter((part) => part.includes("NodeConfig"))
    .flatMap(parseAppliedYaml)
    .map((config) => mapAt(config, "spec", "kubelet"));
}

function flagsIn(userData: string): string {
  const extra = [...userData.matchAll(/^[^#\n]*-kubelet-?extra-?args[ =]+(["'])([^]*?)\1/gim)].map(
    ([, , text]) => text,
  );
  return [...kubeletsIn(userData).flatMap((kubelet) => listAt(kubelet, "flags")), ...extra].join(" ");
}

/** `version` is the nodes' Kubernetes version, or for an image of the user's own, the cluster's. */
export function* removedFlags(
  userData: string | undefined,
  version: string | undefined,
  isOwnImage: boolean,
): Iterable<Finding> {
  if (userData === undefined || version === undefined || isToken(version)) return;
  const oldest = isOwnImage ? `1.${Number(version.split(".")[1]) - NODE_SKEW}` : version;
  for (const [, flag = ""] of flagsIn(userData).matchAll(/(?<!\S)--([\w-]+)/g)) {
    const [since] = Object.entries(REMOVED_FLAGS).find(([, flags]) => flags.split(/\s+/).includes(flag)) ?? [];
    if (since === undefined || compareVersions(oldest, since) < 0) continue;
    yield {
      path: ["userData"],
      message: `The kubelet of ${since} and later has no flag --${flag} and exits, so no node would join.`,
      fix: "Remove the flag.",
    };
  }
}

/** The DNS servers that user data gives to pods. */
export function dnsAddressesIn(userData = ""): unknown[] {
  return [
    ...kubeletsIn(userData).map((kubelet) => valueAt(kubelet, ["config", "clusterDNS"])),
    /(?<!\S)--cluster-dns[= ]([\d.,]+)/.exec(flagsIn(userData))?.[1]?.split(","),
    valueAt(bottlerocketSettings(userData), ["settings", "kubernetes", "cluster-dns-ip"]),
  ].flat();
}

/**
 * Reports private DNS addresses that are outside the cluster's network. A link-local address, such as a node-local
 * cache's, passes.
 */
export function* strayDns(
  given: readonly unknown[],
  addresses: AddressFacts | undefined,
  path: Path,
): Iterable<Finding> {
  if (!addresses?.vpc.length || addresses.ipFamily !== "ipv4") return;
  const services = addresses.services === undefined ? DEFAULT_SERVICE_RANGES : [addresses.services];
  for (const address of given) {
    if (typeof address !== "string" || !/^\d+(\.\d+){3}$/.test(address)) continue;
    const isIn = (ranges: readonly string[]): boolean => rangeHolding(ranges, `${address}/32`) !== undefined;
    if (!isIn(PRIVATE_RANGES) || isIn([...addresses.vpc, ...services])) continue;
    yield {
      path,
      message: `${address} is in neither the VPC nor the Services' range (${services.join(" or ")}), so pods would resolve no name.`,
      fix: "Remove it to use CoreDNS, or waive this rule if a peered network has a DNS server there.",
    };
  }
}
