import { formatPath } from "../../constructs/core/problem";
import { checkFleet } from "../../stacks/fleet/check";
import { parseFleet } from "../../stacks/fleet/source";

/** The problems of a fleet, given as YAML or as an object, with their paths as text. */
export function problemsOf(fleet) {
  const source = typeof fleet === "string" ? parseFleet(fleet, "fleet.yaml") : { data: fleet, folder: "." };
  return checkFleet(source).problems.map((problem) => ({ ...problem, path: formatPath(problem.path) }));
}

/** A fleet of one cluster. */
export function fleetOf(cluster, { name = "shop", ...settings } = {}) {
  return { version: 1, ...settings, clusters: { [name]: cluster } };
}

/** The names of the rules that fire on one cluster. */
export function rulesFiredBy(cluster, settings = {}) {
  return problemsOf(fleetOf(cluster, settings)).map(({ rule }) => rule);
}
