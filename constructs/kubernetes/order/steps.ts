import type { KubernetesObject } from "../fields";

/** A release or a group of manifests, as far as its place in the order goes. */
interface Ordered {
  readonly name?: string;
  readonly namespace: string;
  readonly dependsOn: readonly string[];
  readonly adopt: boolean;
  readonly objects?: readonly KubernetesObject[];
}

export interface Contents {
  readonly releases: Readonly<Record<string, Ordered>>;
  readonly manifests: Readonly<Record<string, Ordered>>;
}

export interface Step extends Ordered {
  readonly section: keyof Contents;
  readonly key: string;
  /** Empty for a release, whose objects only Helm knows. */
  readonly objects: readonly KubernetesObject[];
}

export function stepsOf(contents: Contents): Step[] {
  return (["releases", "manifests"] as const).flatMap((section) =>
    Object.entries(contents[section]).map(([key, { name, namespace, dependsOn, adopt, objects = [] }]) => ({
      section,
      key,
      name,
      namespace,
      dependsOn,
      adopt,
      objects,
    })),
  );
}

/** The keys of everything that these steps wait for, directly or not. */
export function awaitedBy(from: readonly Step[], steps: readonly Step[]): Set<string> {
  const awaited = new Set(from.flatMap(({ dependsOn }) => dependsOn));
  for (const key of awaited) {
    for (const next of steps.find((step) => step.key === key)?.dependsOn ?? []) awaited.add(next);
  }
  return awaited;
}

/**
 * Adds the order that needs no saying, wherever it makes no cycle. A Namespace comes before what goes in it, and
 * manifests wait for every release, since charts bring CRDs and namespaces.
 */
export function withImpliedOrder(given: readonly Step[]): Step[] {
  const steps = given.map((step) => ({ ...step, dependsOn: [...step.dependsOn] }));
  const releases = steps.filter(({ section }) => section === "releases");
  const groups = steps.filter(({ section }) => section === "manifests");
  const early = awaitedBy(releases, steps);
  const order = (first: Step, then: (typeof steps)[number]): void => {
    if (first !== then && !awaitedBy([first], steps).has(then.key)) then.dependsOn.push(first.key);
  };

  for (const group of groups) {
    const held = group.objects.filter(isNamespace).map(({ metadata }) => metadata.name);
    // A group that adopts its Namespace works after the releases too, and its other objects may need their CRDs.
    const staysLate = group.adopt && held.length < group.objects.length;
    for (const name of held.filter((one) => one !== group.namespace)) {
      for (const step of steps.filter((one) => goesIn(one, name))) {
        if (!staysLate || (step.section === "manifests" && !early.has(step.key))) order(group, step);
      }
    }
  }

  const moved = awaitedBy(releases, steps);
  for (const group of groups.filter(({ key }) => !early.has(key))) {
    if (moved.has(group.key)) for (const release of releases) order(release, group);
    else group.dependsOn.push(...releases.map(({ key }) => key));
  }
  return steps;
}

export function isNamespace({ apiVersion, kind }: KubernetesObject): boolean {
  return apiVersion === "v1" && kind === "Namespace";
}

function goesIn({ namespace, objects }: Step, name: string): boolean {
  return namespace === name || objects.some(({ metadata }) => metadata.namespace === name);
}
