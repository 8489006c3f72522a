// The checks that ask the cluster's own API server.
import { count, quote, shellWord } from "../../constructs/core";
import { parseAppliedYaml } from "../../constructs/core/yaml";
import { removalOf } from "../../constructs/kubernetes/objects/kinds";
import type { Api } from "../live/api";
import { liveReleases } from "../live/helm";
import { field, namespacedName, titleOf, type LiveObject } from "../live/objects";
import { isKnownText } from "../verify/stack";
import type { Deployment, LiveRule } from "./checks";

interface ClusterSubject {
  readonly deployment: Deployment;
  readonly api: Api;
  /** The Kubernetes version that the cluster will run. */
  readonly to: string;
}

export const releaseTaken: LiveRule<ClusterSubject> = {
  name: "preflight/release-taken",
  about: "whether the Helm releases' names are free",
  async *check({ deployment, api }) {
    const planned = deployment.planned("helm_release");
    const namespaces = new Set(planned.map(({ namespace = "default" }) => namespace).filter(isKnownText));
    const live = await Promise.all([...namespaces].map((namespace) => liveReleases(api, namespace)));
    for (const release of live.flat()) {
      const isIt = ({ name, namespace = "default" }: Record<string, unknown>): boolean =>
        name === release.name && namespace === release.namespace;
      if (!planned.some(isIt) || (await deployment.applied("helm_release")).some(isIt)) continue;
      // Taking a release over is how an add-on is adopted, and how a first install that failed is repeated.
      yield {
        severity: "warning",
        path: deployment.pathOfRelease(release.name),
        message: `The release ${namespacedName(release)} of the chart ${quote(release.chart)} exists, and this cluster's state does not hold it. The apply takes it over, and replaces its chart and values.`,
        fix: "If that is not what you want, give the release another name or namespace.",
      };
    }
  },
};

const removedApi: LiveRule<ClusterSubject> = {
  name: "preflight/removed-api",
  about: "the API versions in Helm's releases",
  async *check({ deployment, api, to }) {
    for (const { name, namespace, manifest, status, description } of await liveReleases(api)) {
      const path = deployment.pathOfRelease(name);
      if (status === "unreadable") deployment.skip(path, `the release ${namespace}/${name}`, description);
      // Only these documents are parsed: a chart's CRDs can be megabytes.
      const objects = manifest
        .split(/^---.*$/m)
        .filter((text) => /^(apiVersion| +"apiVersion"): *\S+beta/m.test(text))
        .flatMap((text) => parseAppliedYaml(text) as LiveObject[]);
      for (const object of objects) {
        const removal = removalOf(object, to);
        if (removal === undefined) continue;
        yield {
          path,
          message: `The release ${namespace}/${name} holds ${titleOf(object)} as ${object.apiVersion}, which Kubernetes stops serving in ${removal.in}. Helm can then no longer upgrade it.`,
          fix: `First upgrade the release to a chart that uses ${removal.use}.`,
        };
      }
    }
  },
};

const blockedDrain: LiveRule<ClusterSubject> = {
  name: "preflight/blocked-drain",
  about: "the disruption budgets",
  async *check({ api }) {
    for (const budget of await api.list({ apiVersion: "policy/v1", kind: "PodDisruptionBudget" })) {
      const {
        disruptionsAllowed,
        expectedPods = 0,
        currentHealthy = 0,
      } = field<Record<string, number>>(budget, "status") ?? {};
      if (disruptionsAllowed !== 0 || expectedPods === 0) continue;
      const { name, namespace = "", ownerReferences: [owner] = [] } = budget.metadata;
      const evictsNone = `The ${titleOf(budget)} lets none of its ${count(expectedPods, "pod")} be evicted`;
      const path = ["kubernetesVersion"];
      if (currentHealthy < expectedPods) {
        const message = `${evictsNone} while only ${currentHealthy} are ready, so a drain would wait for them.`;
        const fix = `Make them ready. See "kubectl describe pdb -n ${shellWord(namespace)} ${shellWord(name)}".`;
        yield { severity: "warning", path, message, fix };
      } else if (owner) {
        // A database operator's budget always protects the primary. The operator switches over when the node is
        // cordoned.
        const message = `${evictsNone}, so a drain waits until the operator of its ${owner.kind} moves them.`;
        yield { severity: "warning", path, message, fix: "See that the operator has a replica to switch to." };
      } else {
        const message = `${evictsNone} although all are ready, so their nodes cannot be drained.`;
        yield { path, message, fix: 'Add a replica, or give the budget "maxUnavailable: 1".' };
      }
    }
  },
};

export const upgradeRules = [removedApi, blockedDrain];
