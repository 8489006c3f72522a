import { groupBy } from "../../../constructs/core/maps";
import { formatPath, type Path } from "../../../constructs/core/path";
import { isToken, known } from "../../../constructs/core/tokens";
import type { FleetCluster } from "../../fleet/cluster-kind";
import type { Pull } from "../isolation";
import type { EksClusterSpec } from "../schema";

export type EksContentsSubject = FleetCluster<EksClusterSpec>;

/** Whether a release, an object or an add-on of the cluster may be the software that a pattern names. */
export function mayInstall({ spec }: EksContentsSubject, pattern: RegExp): boolean {
  // Argo CD installs what Keelson cannot see.
  if (spec.existing || spec.addons["argo-cd"]) return true;
  const objects = Object.values(spec.manifests).flatMap((group) => group.objects);
  return [
    ...Object.keys({ ...spec.addons, ...spec.eksAddons }),
    ...Object.entries(spec.releases).flatMap(([key, { chart }]) => [key, chart]),
    ...objects.filter(({ kind }) => kind !== "Deployment" && kind !== "Job").map(({ metadata }) => metadata.name),
  ].some((name) => isToken(name) || pattern.test(name) || /argo-?cd|flux/.test(name));
}

/** Hosts that are known to be on the internet. Any other may be a private registry that a route leads to. */
const PUBLIC_HOST =
  /(^|\.)(ecr\.aws|aws\.com|(docker|k8s|quay|ghcr|gcr|nvcr|github|jetstack|external-secrets|helm)\.(io|sh)|pkg\.dev|(docker|github|githubusercontent|gitlab|microsoft|nvidia|bitnami|googleapis)\.com|piraeus\.io)$/;

export function hostOf(address: string): string {
  const [first = "", ...rest] = address.replace(/^\w+:\/\//, "").split("/");
  // An image's name that does not start with a host is on Docker Hub.
  return address.includes("://") || (rest.length > 0 && /[.:]|^localhost$/.test(first)) ? first : "docker.io";
}

/** The hosts that lie outside the VPC's endpoints, for each setting that pulls from any. ECR's endpoint serves one region. */
export function outsideHosts(pulls: readonly Pull[], { spec }: EksContentsSubject): { path: Path; hosts: string[] }[] {
  const outside = pulls.filter(({ address }) => {
    if (isToken(address)) return false;
    const region = /\.dkr\.ecr\.([a-z0-9-]+)\./.exec(hostOf(address))?.[1];
    return region === undefined ? PUBLIC_HOST.test(hostOf(address)) : region !== (known(spec.region) ?? region);
  });
  return [...groupBy(outside, ({ path }) => formatPath(path)).values()].map((group) => ({
    path: group[0]?.path ?? [],
    hosts: [...new Set(group.map(({ address }) => hostOf(address)))],
  }));
}
