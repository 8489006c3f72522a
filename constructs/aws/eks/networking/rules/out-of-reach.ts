// What the contents of a cluster without NAT cannot reach: image registries, chart repositories and AWS's services.
import { formatPath, groupBy, isToken, known, listOf, type Path, type Rule } from "../../../../core";
import { chartUrl } from "../../../../kubernetes/helm/chart-store";
import type { Installable, Pull } from "../../../../kubernetes/installable";
import { Inventory } from "../../../../kubernetes/objects/inventory";
import type { AwsNeeds, EksFacts, EksInstallable } from "../../facts";
import type { EksSubject } from "../../rules/subject";
import { hasIsolatedNodes, servicesCalledUnder } from "../endpoints";

/** Hosts that are known to be on the internet. Any other may be a private registry that a route leads to. */
const PUBLIC_HOST =
  /(^|\.)(ecr\.aws|aws\.com|(docker|k8s|quay|ghcr|gcr|nvcr|github|jetstack|external-secrets|helm)\.(io|sh)|pkg\.dev|(docker|github|githubusercontent|gitlab|microsoft|nvidia|bitnami|googleapis)\.com|piraeus\.io)$/;

function hostOf(address: string): string {
  const [first = "", ...rest] = address.replace(/^\w+:\/\//, "").split("/");
  // An image's name that does not start with a host is on Docker Hub.
  return address.includes("://") || (rest.length > 0 && /[.:]|^localhost$/.test(first)) ? first : "docker.io";
}

/** The hosts that lie outside the VPC's endpoints, for each setting that pulls from any. ECR's endpoint serves one region. */
function outsideHosts(pulls: readonly Pull[], { region: own }: EksFacts): { path: Path; hosts: string }[] {
  const outside = pulls.filter(({ address }) => {
    if (isToken(address)) return false;
    const region = /\.dkr\.ecr\.([a-z0-9-]+)\./.exec(hostOf(address))?.[1];
    return region === undefined ? PUBLIC_HOST.test(hostOf(address)) : region !== (known(own) ?? region);
  });
  return [...groupBy(outside, ({ path }) => formatPath(path)).values()].map((group) => ({
    path: group[0].path,
    hosts: listOf([...new Set(group.map(({ address }) => hostOf(address)))], "and"),
  }));
}

/** One installable on a cluster without internet access. Paths are relative to its settings. */
export interface IsolatedSubject {
  readonly self: EksInstallable;
  readonly facts: EksFacts;
  /** Whether Terraform must run inside the VPC. */
  readonly isPrivate: boolean;
}

function chartOf({ chart }: Installable): Pull[] {
  return chart && chartUrl(chart).includes("://") ? [{ address: chartUrl(chart), path: [] }] : [];
}

export const unreachableImage: Rule<IsolatedSubject> = {
  name: "eks/unreachable-image",
  severity: "error",
  summary: "A cluster with no way to the internet would pull an image from a public registry, or from another region.",
  check: ({ self, facts }) =>
    outsideHosts(self.images(), facts).map(({ path, hosts }) => ({
      path,
      message: `The nodes have no way to the internet, so they could not pull from ${hosts}.`,
      fix: `Copy the images to ECR in the cluster's region, and ${path.length > 0 ? "name the copy here" : 'name the copies in "mirrors.images"'}.`,
    })),
};

export const unreachableChart: Rule<IsolatedSubject> = {
  name: "eks/unreachable-chart",
  severity: "error",
  summary: "On a cluster with no way to the internet, Argo CD would fetch a chart from a public repository.",
  check: ({ self, facts }) =>
    outsideHosts(self.isDeferred ? chartOf(self) : [], facts).map(({ path, hosts }) => ({
      path,
      message: `Argo CD runs in the cluster, which has no way to the internet, so it could not reach ${hosts}.`,
      fix: 'Name a copy of the chart in "mirrors.charts", or use "delivery: helm".',
    })),
};

export const chartOutsideNetwork: Rule<IsolatedSubject> = {
  name: "eks/chart-outside-network",
  severity: "warning",
  summary: "Terraform must run inside a network with no way to the internet, and would fetch a chart from there.",
  check: ({ self, facts, isPrivate }) =>
    outsideHosts(isPrivate && !self.isDeferred ? chartOf(self) : [], facts).map(({ path, hosts }) => ({
      path,
      message: `Terraform fetches this chart from ${hosts}, which a runner inside this VPC cannot reach.`,
      fix: 'Name a copy in "mirrors.charts". If the runner has its own way to the internet, waive this rule.',
    })),
};

export const unreachableService: Rule<{ readonly self: AwsNeeds }> = {
  name: "eks/unreachable-service",
  severity: "warning",
  summary: "On a cluster with no way to the internet, a pod calls Route 53, for which Keelson makes no VPC endpoint.",
  *check({ self: { statements = [] } }) {
    if (!servicesCalledUnder(statements).includes("route53")) return;
    yield {
      path: [],
      message: "Route 53 is a global service, so Keelson makes no endpoint for it, and these calls would time out.",
      fix: "Give the pods a proxy or an endpoint of your own, and waive this rule.",
    };
  },
};

/** `unreachableImage`, for the images that only a rendered chart shows. Paths are relative to the cluster. */
export const unreachableChartImage: Rule<{
  readonly inventory: Inventory;
  readonly cluster: EksSubject["cluster"];
  readonly facts: EksFacts;
}> = {
  ...unreachableImage,
  check({ inventory, cluster, facts }) {
    if (!hasIsolatedNodes(cluster, inventory.cluster.installed as readonly EksInstallable[])) return [];
    const pulls = inventory
      .podOwners()
      .flatMap(({ origin, owner, containers }) =>
        origin === "chart"
          ? containers.map(({ container }) => ({ address: String(container.image), path: owner.path }))
          : [],
      );
    return outsideHosts(pulls, facts).map(({ path, hosts }) => ({
      path,
      message: `The nodes have no way to the internet, so they could not pull this chart's images from ${hosts}.`,
      fix: "Copy the images to ECR in the cluster's region, and name the copies in the chart's values.",
    }));
  },
};
