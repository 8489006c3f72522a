// Lets the features turn a state into the settings of its clusters.
import { groupBy, type AnyMap, type Path } from "../../constructs/core";
import { MIGRATIONS } from "../../constructs/migration";
import type { Draft, StateResource } from "../../constructs/terraform/migration";
import { withoutKeys } from "./state";

const CLUSTERS = new Map(MIGRATIONS.flatMap(({ clusters = {} }) => Object.entries(clusters)));

/** What holds for all clusters of the states, from one attempt to the next. */
export class StateInventory {
  /** Why each resource that a feature could have taken stays. */
  readonly left = new Map<StateResource, string>();
  readonly clusters: readonly StateResource[];
  /** The clusters, and the data sources that look one of them up again. */
  private readonly mentions: readonly StateResource[];
  private readonly byType: ReadonlyMap<string, StateResource[]>;

  constructor(
    readonly resources: readonly StateResource[],
    /** The module calls whose source the user can edit. */
    private readonly editable: readonly string[],
  ) {
    this.byType = groupBy(resources, ({ type }) => type);
    for (const resource of resources.filter(({ isTainted }) => isTainted))
      this.left.set(resource, "It is tainted, so the old configuration is about to replace it.");

    // Resources come first, so a data source counts only for a cluster that the state does not manage.
    const all = (this.mentions = [...CLUSTERS.keys()].flatMap((type) => this.find(type)));
    const byIdentity = groupBy(
      all.toSorted((a, b) => Number(isData(a)) - Number(isData(b))),
      identityOf,
    );
    this.clusters = [...byIdentity.values()].map(([first]) => first);
    for (const twin of [...byIdentity.values()].flatMap((twins) => twins.slice(1)))
      this.left.set(twin, "Another resource stands for the same cluster.");
    for (const cluster of this.clusters.filter((one) => this.namesakesOf(one).some(({ state }) => state === one.state)))
      this.left.set(cluster, "Its state has another cluster of this name, and their parts cannot be told apart.");
  }

  find(type: string, where: AnyMap = {}): StateResource[] {
    const wanted = Object.entries(where);
    return (this.byType.get(type) ?? []).filter(({ values }) =>
      wanted.every(([key, value]) => value !== undefined && values[key] === value),
    );
  }

  isCluster({ type }: StateResource): boolean {
    return CLUSTERS.has(type);
  }

  /** The clusters that a state holds or looks up. */
  clustersIn(state: string, test: (mention: StateResource) => boolean = () => true): StateResource[] {
    const found = this.mentions.filter((one) => one.state === state && test(one));
    return this.clusters.filter((cluster) => found.some((one) => identityOf(one) === identityOf(cluster)));
  }

  namesakesOf(cluster: StateResource): StateResource[] {
    return this.clusters.filter((one) => one !== cluster && one.values.name === cluster.values.name);
  }

  /** Whether a name in one state can mean a resource of the other. Two environments often use the same names. */
  areRelated(a: string, b: string): boolean {
    if (a === b) return true;
    const [ofA, ofB] = [this.clustersIn(a), this.clustersIn(b)];
    return ofA.length === 0 || ofB.length === 0 || ofA.some((one) => ofB.includes(one));
  }

  /** The clusters that a release or object may be on. A state does not say where a provider pointed, but what a resource came after. */
  hostsOf({ state, type, dependencies }: StateResource): readonly StateResource[] {
    const before = this.clustersIn(state, ({ address }) => dependencies.includes(withoutKeys(address)));
    const providers = new Set(this.find(type).flatMap((one) => (one.state === state ? one.provider : [])));
    if (before.length > 0 || providers.size > 1) return before;
    const beside = this.clustersIn(state);
    return beside.length > 0 ? beside : this.clusters;
  }

  /** Tells a block from those of other states. */
  placeOf(resource: StateResource): string {
    return `${resource.state} ${this.blockOf(resource)}`;
  }

  /** A state does not say where a module came from, so each counts as published unless it, or one in it, is editable. */
  blockOf({ module, address }: StateResource): string {
    const call = callsOf(module).find((one) => !this.editable.flatMap(callsOf).includes(one));
    return call ?? withoutKeys(address);
  }

  /** One draft for each cluster that was not left behind. */
  drafts(): ClusterDraft[] {
    const claimed = new Set<StateResource>();
    return this.clusters.flatMap((cluster) => {
      const draft = new ClusterDraft(this, cluster, claimed);
      if (!draft.take(cluster, [])) return [];
      CLUSTERS.get(cluster.type)?.(draft);
      for (const { contents } of MIGRATIONS) contents?.(draft);
      for (const { finish } of MIGRATIONS) finish?.(draft);
      return isData(cluster) && draft.taken.length === 1 ? [] : [draft];
    });
  }
}

/** The calls that lead to a module, outermost first. */
export function callsOf(module: string): string[] {
  const steps = withoutKeys(module).match(/module\.[^.]+/g) ?? [];
  return steps.map((_, index) => steps.slice(0, index + 1).join("."));
}

function identityOf({ values }: StateResource): string {
  return [values.name, ...placeIn(values), values.project, values.location].join();
}

/** The region and the account of an ARN. IAM has no region. */
function placeIn({ arn }: AnyMap): string[] {
  return typeof arn === "string" ? arn.split(":").slice(3, 5) : [];
}

export function isData({ type }: StateResource): boolean {
  return type.startsWith("data.");
}

export class ClusterDraft implements Draft {
  readonly name: string;
  /** Its key in the fleet file: its name, with that of its state if another cluster has it too. */
  readonly key: string;
  readonly settings: AnyMap = {};
  readonly lookups: Record<string, AnyMap> = {};
  readonly objects: Draft["objects"] = [];
  readonly taken: StateResource[] = [];
  readonly forgotten: StateResource[] = [];
  readonly notes: string[] = [];
  private readonly origins: { path: Path; resource: StateResource }[] = [];
  private readonly amended = new Map<StateResource, AnyMap>();

  constructor(
    private readonly inventory: StateInventory,
    readonly cluster: StateResource,
    /** Shared by all clusters of the fleet. */
    private readonly claimed: Set<StateResource>,
  ) {
    this.name = String(cluster.values.name);
    const suffix = cluster.state.toLowerCase().replace(/[^a-z0-9]+/g, "-");
    this.key = inventory.namesakesOf(cluster).length > 0 ? `${this.name}-${suffix}` : this.name;
    if (this.key !== this.name) this.settings.name = this.name;
  }

  find(type: string, where?: AnyMap): StateResource[] {
    const place = this.key === this.name ? [] : placeIn(this.cluster.values);
    return this.inventory
      .find(type, where)
      .filter(
        ({ state, values }) =>
          this.inventory.areRelated(state, this.cluster.state) &&
          placeIn(values).every((part, index) => part === "" || part === (place[index] ?? part)),
      );
  }

  onCluster(type: string): StateResource[] {
    return this.find(type).filter((resource) => {
      const candidates = this.inventory.hostsOf(resource);
      if (candidates.length !== 1) this.leave(resource, "The state does not show which cluster it is on.");
      return candidates.length === 1 && candidates[0] === this.cluster;
    });
  }

  take(resource: StateResource, path?: Path): boolean {
    if (this.claimed.has(resource) || this.inventory.left.has(resource)) return false;
    this.claimed.add(resource);
    this.taken.push(resource);
    if (path) this.explain(path, resource);
    return true;
  }

  amend(resource: StateResource, values: AnyMap): void {
    this.amended.set(resource, { ...this.valuesOf(resource), ...values });
  }

  valuesOf(resource: StateResource): AnyMap {
    return this.amended.get(resource) ?? resource.values;
  }

  leave(resource: StateResource, why: string): void {
    if (!this.claimed.has(resource) && !this.inventory.left.has(resource)) this.inventory.left.set(resource, why);
  }

  forget(resource: StateResource): void {
    this.forgotten.push(resource);
  }

  note(text: string): void {
    this.notes.push(text);
  }

  explain(path: Path, resource: StateResource): void {
    this.origins.push({ path, resource });
  }

  hasSettings(resource: StateResource): boolean {
    return this.origins.some((origin) => origin.resource === resource);
  }

  originOf(path: Path): StateResource {
    const around = this.origins.filter((origin) => origin.path.every((step, index) => step === path[index]));
    return around.toSorted((a, b) => b.path.length - a.path.length)[0]?.resource ?? this.cluster;
  }
}
