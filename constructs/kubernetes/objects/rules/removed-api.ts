import { groupBy, isToken, known, minorsBehind, type Issue, type Rule } from "../../../core";
import type { KubernetesObject } from "../../fields";
import { Inventory } from "../inventory";
import { BUILT_IN_KINDS, isBuiltIn, removalOf, type BuiltInKind } from "../kinds";

const STABLE = groupBy(BUILT_IN_KINDS, ({ apiVersion, kind }) => `${apiVersion} ${kind}`);

export const removedApi: Rule<Inventory> = {
  name: "manifests/removed-api",
  severity: "error",
  summary: "An object has an API version that the cluster's Kubernetes does not serve for its kind.",
  *check(inventory) {
    const version = known(inventory.cluster.platform.kubernetesVersion);
    for (const one of inventory.objects) {
      const { apiVersion, kind } = one.object;
      const stable = STABLE.get(`${apiVersion} ${kind}`)?.[0];
      if (!isBuiltIn(apiVersion) || isToken(kind) || (stable && stable.since === undefined)) continue;
      // Offline, Helm tells a chart that every version it knows is served.
      if (inventory.renderings.get(one.owner)?.askedFor?.includes(apiVersion)) continue;
      const said = stable ? tooNew(stable, version) : (removed(one.object, version) ?? misplaced(one.object));
      if (said === undefined) continue;
      const fix = one.origin === "manifests" ? said.fix : `${said.fix} Another version of the chart may do that.`;
      yield { path: inventory.pathOf(one, ["apiVersion"]), message: said.message, fix };
    }
  },
};

function tooNew({ apiVersion, kind, since = "" }: BuiltInKind, version?: string): Issue | undefined {
  if (version === undefined || minorsBehind(version, since) <= 0) return undefined;
  return {
    message: `Kubernetes serves ${kind} as ${apiVersion} from ${since} on, so ${version} would refuse it.`,
    fix: "Use the version that this Kubernetes serves, or upgrade the cluster first.",
  };
}

function removed(object: KubernetesObject, version?: string): Issue | undefined {
  const removal = version === undefined ? undefined : removalOf(object, version);
  return (
    removal && {
      message: `Kubernetes stopped serving ${object.kind} as ${object.apiVersion} in ${removal.in}, so ${version} would refuse it.`,
      fix: `Use ${removal.use}.`,
    }
  );
}

/** An unknown kind that resembles no known one passes, because it may be new. */
function misplaced({ apiVersion, kind }: KubernetesObject): Issue | undefined {
  if (/alpha|beta/.test(apiVersion)) return undefined;
  const fold = (name: string): string => name.toLowerCase().replace(/s$/, "");
  const meant = BUILT_IN_KINDS.findLast((one) => fold(one.kind) === fold(kind));
  return (
    meant && {
      message: `Kubernetes has no ${kind} in ${apiVersion}, so the apply would fail.`,
      fix: `Write "apiVersion: ${meant.apiVersion}" and "kind: ${meant.kind}".`,
    }
  );
}
