import { isMap, mapValues, unlessEmpty, valueAt, type AnyMap } from "../constructs/core";
import { RECOVERY_CHART } from "../constructs/kubernetes/recovery/chart";

/** A stack without the resources of its `ReleaseRecovery`, which exist only after an unfinished run and are not the user's. */
export function withoutRecovery(json: AnyMap): AnyMap {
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
