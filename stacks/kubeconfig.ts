// The commands, as arguments, with which each cloud's own tool adds a cluster to a kubeconfig.
import type { EndpointSpec } from "../constructs/gcp/gke/schema";

export function eksKubeconfigCommand(cluster: {
  readonly name: string;
  readonly alias: string;
  readonly region: string;
  readonly assumeRole?: string;
}): string[] {
  const { name, alias, region, assumeRole } = cluster;
  const role = assumeRole === undefined ? [] : ["--role-arn", assumeRole];
  return ["aws", "eks", "update-kubeconfig", "--name", name, "--alias", alias, "--region", region, ...role];
}

export function gkeKubeconfigCommand(cluster: {
  readonly name: string;
  readonly project: string;
  readonly location: string;
  readonly endpoint: EndpointSpec;
}): string[] {
  const { name, project, location, endpoint } = cluster;
  return [
    ...["gcloud", "container", "clusters", "get-credentials", name, "--project", project, "--location", location],
    ...(endpoint.dns ? ["--dns-endpoint"] : endpoint.public ? [] : ["--internal-ip"]),
  ];
}
