import { getOrInsert, matchesWildcards } from "../../constructs/core";
import type { KubernetesKind } from "../../constructs/kubernetes/resource-types";
import { RESOURCE_TYPES } from "../../constructs/resource-types";
import type { ResourceType } from "../../constructs/terraform/resource-type";

/** All that the features know of a type of Terraform resource. */
export const resourceType: (type: string) => ResourceType = lookUp(RESOURCE_TYPES.map(({ resources }) => resources));

/** All that the features know of a kind with its API group. */
export const objectKind: (type: string) => KubernetesKind = lookUp(RESOURCE_TYPES.map(({ kinds }) => kinds));

function lookUp<Facts extends object>(
  tables: readonly (Readonly<Record<string, Facts>> | undefined)[],
): (type: string) => Facts {
  const entries = tables.flatMap((table) => Object.entries(table ?? {}));
  const found = new Map<string, Facts>();
  const matching = (type: string): Facts[] =>
    entries.filter(([key]) => matchesWildcards(key, type)).map(([, one]) => one);
  return (type) => getOrInsert(found, type, () => combined(matching(type)));
}

/** Of each member the first, except that functions are asked in turn until one answers. */
function combined<Facts extends object>(all: readonly Facts[]): Facts {
  const members = new Map<string, unknown>();
  for (const [name, later] of all.flatMap((facts) => Object.entries(facts))) {
    const earlier = members.get(name);
    const isAsked = typeof earlier === "function" && typeof later === "function";
    members.set(
      name,
      isAsked ? (...args: unknown[]): unknown => earlier(...args) ?? later(...args) : (earlier ?? later),
    );
  }
  return Object.fromEntries(members) as Facts;
}

export const MODULES = RESOURCE_TYPES.flatMap(({ modules = [] }) => modules);
