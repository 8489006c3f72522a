// What constructs put on one cluster. Each feature brings the checks that compare it with the others there.
import type { Problem } from "../../core/problem";
import { runRules } from "../../core/rule";
import type { HelmReleaseSpec, ManifestsSpec } from "../helm/schema";
import { secondController } from "./rules/second-controller";
import { SYSTEM_NAMESPACES, type EarlierObject } from "./rules/subject";
import { twoOwners } from "./rules/two-owners";
import { DeclaredOrder, type DeclaredStep } from "./declared-order";
import { duplicateRelease } from "./rules/duplicate-release";
import { namespaceExists } from "./rules/namespace-exists";
import { namespaceGoesEarly } from "./rules/namespace-goes-early";
import { stepsOf, type Order, type ServedApi, type Step } from "./steps";

/** Paths start with a component's section and key. */
export type ClusterCheck = (components: readonly ClusterComponent[]) => Problem[];

/** What one construct puts on a cluster. */
export interface Contribution {
  /** Where it would stand in a fleet file's cluster, which also tells the type of `spec`. */
  readonly section: string;
  readonly spec: unknown;
  /** The cluster that the construct was given. */
  readonly cluster?: object;
  /** The name of its controller, when a cluster can have only one. */
  readonly singleton?: string;
  /** Its place in the order, unless it is a release or manifests. */
  step?(): Step;
  /** The objects that it makes. */
  objects?(): EarlierObject[];
  /** Each runs once for the cluster, however many components bring it. */
  readonly checks?: readonly ClusterCheck[];
}

/** A contribution under its construct's path. */
export interface ClusterComponent extends Contribution, Omit<DeclaredStep, "step"> {
  readonly key: string;
}

interface Waiting {
  /** The add-ons that it waits for and that Argo CD delivers. */
  readonly dependsOn: readonly string[];
}

interface ReleasesAndManifests {
  readonly releases: Record<string, HelmReleaseSpec & Waiting>;
  readonly manifests: Record<string, ManifestsSpec & Waiting>;
}

/** The settings of one section's components, by their keys. */
export function specsIn<Spec>(components: readonly ClusterComponent[], section: string): Record<string, Spec> {
  return Object.fromEntries(
    components.filter((one) => one.section === section).map(({ key, spec }) => [key, spec as Spec]),
  );
}

export function contentsOf(components: readonly ClusterComponent[]): ReleasesAndManifests {
  return { releases: specsIn(components, "releases"), manifests: specsIn(components, "manifests") };
}

/** `servedBy` tells what the chart of a release brings. */
export function orderOf(components: readonly ClusterComponent[], servedBy?: (release: string) => ServedApi[]): Order {
  const contents = new Map(stepsOf(contentsOf(components), servedBy).map((step) => [step.key, step]));
  return new DeclaredOrder(
    components.flatMap(({ key, awaits, awaitsUnknown, ...component }) => {
      const step = component.step?.() ?? contents.get(key);
      return step ? { step: { ...step, key }, awaits, awaitsUnknown } : [];
    }),
  );
}

export const checkOwners: ClusterCheck = (components) => {
  const made = components.flatMap((one) => (one.objects?.() ?? []).map((object) => ({ ...object, key: one.key })));
  const subject = {
    order: orderOf(components),
    earlier: [...SYSTEM_NAMESPACES, ...made],
    existing: true,
    managedGroups: [],
  };
  const controllers = components.flatMap(({ singleton: name, section, key }) =>
    name === undefined ? [] : { name, path: [section, key] },
  );
  return [
    ...runRules([secondController], controllers),
    ...runRules([duplicateRelease, twoOwners, namespaceExists, namespaceGoesEarly], subject),
  ];
};
