import {
  isMap,
  listAt,
  mapAt,
  mapsAt,
  mapValues,
  unlessEmpty,
  valueAt,
  withoutValue,
  type AnyMap,
} from "../constructs/core";
import { HANDOVER_CHART } from "../constructs/kubernetes/helm/chart";
import { CRDS_CHART } from "../constructs/kubernetes/helm/crds";
import { RELEASE_OWNERS } from "../constructs/kubernetes/helm/schema";
import { RECOVERY_CHART } from "../constructs/kubernetes/recovery/chart";

/** A stack without Keelson's helper releases, whose addition or removal changes nothing on the cluster. */
export function withoutHelpers(json: AnyMap, otherCharts: readonly string[] = []): AnyMap {
  const charts = [CRDS_CHART.name, HANDOVER_CHART.name, ...otherCharts];
  return withoutHelperReleases(withoutRecovery(withoutOwners(withoutGroupSizes(json))), charts);
}

/** Leaves out each node group's `desired_size`, which follows from its limits and its running size. */
function withoutGroupSizes(json: AnyMap): AnyMap {
  return mapsAt(json, "resource.aws_eks_node_group.*.scaling_config").reduce(
    (rest, { path }) => withoutValue(rest, [...path, "desired_size"]),
    json,
  );
}

function withoutOwners(json: AnyMap): AnyMap {
  return withoutValue(withoutValue(json, ["resource", "terraform_data", RELEASE_OWNERS]), ["locals", RELEASE_OWNERS]);
}

/** A `ChartCrds` release follows from its chart's version, and its CRDs stay when it is removed. A `Handover` deletes nothing. */
function withoutHelperReleases(json: AnyMap, charts: readonly string[]): AnyMap {
  const releases = Object.entries(mapAt(json, "resource", "helm_release"));
  const helpers = new Set(
    releases.flatMap(([name, one]) =>
      charts.some((chart) => valueAt(one, ["chart"]) === `./assets/${chart}`) ? `helm_release.${name}` : [],
    ),
  );
  if (helpers.size === 0) return json;
  const kept = releases
    .filter(([name]) => !helpers.has(`helm_release.${name}`))
    .map(([name, release]) => {
      const waits = listAt(release, "depends_on").filter((one) => !helpers.has(String(one)));
      return [name, { ...mapAt(release), depends_on: waits }];
    });
  const rest = releases
    .filter(([name]) => helpers.has(`helm_release.${name}`))
    .reduce((all, [name]) => withoutValue(all, ["resource", "terraform_data", name]), json);
  return { ...rest, resource: { ...mapAt(rest, "resource"), helm_release: Object.fromEntries(kept) } };
}

/** The resources of a `ReleaseRecovery` exist only after an unfinished run. */
function withoutRecovery(json: AnyMap): AnyMap {
  const releases = valueAt(json, ["resource", "helm_release"]);
  if (!isMap(json.resource) || !isMap(releases)) return json;
  const name = Object.keys(releases).find(
    (key) => valueAt(releases, [key, "chart"]) === `./assets/${RECOVERY_CHART.name}`,
  );
  if (name === undefined) return json;

  const address = `helm_release.${name}`;
  const { [name]: _recovery, ...others } = releases;
  const unwired = mapValues(others, (release) => {
    const { depends_on: waits, set_list: lists, ...rest } = isMap(release) ? release : {};
    return {
      ...rest,
      ...(Array.isArray(waits) && { depends_on: waits.filter((one) => one !== address) }),
      ...(lists !== undefined && !(typeof lists === "string" && lists.includes(`${address}[`)) && { set_list: lists }),
    };
  });
  const { terraform_data: triggers, ...resource } = json.resource;
  const { [name]: _trigger, ...otherTriggers } = isMap(triggers) ? triggers : {};
  const kept = unlessEmpty(otherTriggers);
  return { ...json, resource: { ...resource, ...(kept && { terraform_data: kept }), helm_release: unwired } };
}
