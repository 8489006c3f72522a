// Synthesizes a draft and compares it with the state, until the first apply would replace nothing and roll no node.
import { isSame, listAt, mapAt, valuesAt } from "../../constructs/core/differences";
import { mergeValues, valueAt, type AnyMap } from "../../constructs/core/maps";
import { attempt, formatPath, isError, KeelsonError, type Problem } from "../../constructs/core/problem";
import { UNUSED_WAIVER } from "../../constructs/core/rule";
import { some } from "../../constructs/core/wording";
import type { StoredObject } from "../../constructs/kubernetes/resource-types";
import { MIGRATIONS } from "../../constructs/migration";
import { isModulesTag, isSelector, textAt, type Check, type StateResource } from "../../constructs/terraform/migration";
import { configurationOf, type Block } from "../../constructs/terraform/read/configuration";
import { StackReader } from "../../constructs/terraform/read/stack";
import { hasUnknown } from "../../constructs/terraform/read/unknown";
import { checkFleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { parseFleet } from "../../stacks/fleet/source";
import { resolveFleetCluster } from "../../stacks/kinds";
import { MODULES } from "../diff/known-types";
import { asObjects, labelOf, objectFindings, objectsOf } from "../diff/objects";
import { printFleet } from "../fleet-printer";
import { meaningOf, mismatches, type Mismatch } from "./arguments";
import { isData, type ClusterDraft } from "./draft";
import { declarationOf, withVariables } from "./secrets";
import { migratedType } from "./state";

/** An object that Keelson takes over. */
export interface Move {
  /** The name of the state that held it, if there are several. */
  readonly state: string;
  /** Its address in the old configuration. */
  readonly from: string;
  readonly stack: string;
  /** Its address in that stack. */
  readonly to: string;
  /** The attributes that the first apply changes in place. */
  readonly changes: readonly string[];
}

/** A resource that the first apply makes. */
export interface Addition {
  readonly stack: string;
  readonly address: string;
}

export interface Reconciled {
  readonly draft: ClusterDraft;
  readonly moves: ReadonlyMap<StateResource, Move>;
  readonly additions: readonly Addition[];
  /** What cannot move, and why. With any of these, the cluster must be drafted again without them. */
  readonly refused: ReadonlyMap<StateResource, string>;
}

const WAIVABLE = new Map(MIGRATIONS.flatMap(({ waivable = {} }) => Object.entries(waivable)));
/** A kept value can reveal the next resource, as a rule's name does its target. No chain is longer than this. */
const ROUNDS = 6;

export function reconcile(draft: ClusterDraft): Reconciled {
  let isRefined = false;
  for (let round = 1; ; round++) {
    try {
      if (!isRefined) refine(draft);
      isRefined = true;
      const stacks = synthesize(draft);
      if (round >= ROUNDS || !keepValues(draft, stacks)) return outcomeOf(draft, stacks);
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      if (round < ROUNDS && waive(draft, error.problems)) continue;
      const refused = new Map(error.problems.map((one) => [draft.originOf(one.path.slice(2)), reasonOf(one)]));
      // An error in one of its parts may be all that is wrong with the cluster.
      if (refused.size > 1) refused.delete(draft.cluster);
      return { draft, moves: new Map(), additions: [], refused };
    }
  }
}

/** Throws, before any feature has changed it, for a draft that `check` refuses. */
function refine(draft: ClusterDraft): void {
  checked(draft);
  const check: Check = () => {
    // Only a copy gets waivers, since what is being tried may be taken back.
    const trial = { key: draft.key, settings: structuredClone(draft.settings) };
    for (let round = 1; ; round++) {
      const { result, error } = attempt(() => checked(trial));
      if (result) return resolveFleetCluster(result).resolved.installed;
      const problems = error?.problems ?? [];
      if (round >= ROUNDS || !waive(trial, problems)) return problems.map(reasonOf).join(" ");
    }
  };
  for (const migration of MIGRATIONS) migration.refine?.(draft, check);
}

function checkDraft(draft: Pick<ClusterDraft, "key" | "settings">): ReturnType<typeof checkFleet> {
  const variables: AnyMap = {};
  const settings = withVariables(draft.settings, (id, type) => {
    variables[id] = declarationOf(type);
    return id;
  });
  const text = printFleet({ version: 1, variables, clusters: { [draft.key]: settings } });
  return checkFleet(parseFleet(text, "fleet.yaml"));
}

function checked(draft: Pick<ClusterDraft, "key" | "settings">): CheckedCluster {
  const { fleet, problems } = checkDraft(draft);
  const [cluster] = fleet?.clusters ?? [];
  if (cluster === undefined) throw new KeelsonError(problems.filter(isError));
  return cluster;
}

/** The waivers that a draft still needs once `check` sees the carried resources, some of which make nodes. */
export function waiversBeside({ key, settings }: ClusterDraft, carried: readonly StateResource[]): unknown[] {
  const waivers = listAt(settings.waivers);
  if (waivers.length === 0) return [];
  const resource = Object.fromEntries(carried.map(({ type }) => [type, { carried: {} }]));
  const { problems } = checkDraft({ key, settings: mergeValues(settings, { terraform: { infra: { resource } } }) });
  const unused = problems.filter(({ rule }) => rule === UNUSED_WAIVER.name).map(({ path }) => path.at(-1));
  return waivers.filter((_, index) => !unused.includes(index));
}

/** A drafted cluster's Terraform JSON, by the stack's role. It throws what `check` refuses. */
export function stacksFor(key: string, settings: AnyMap): [role: string, json: AnyMap][] {
  const cluster = checked({ key, settings });
  const { stacksOf } = require("./stacks.construct") as typeof import("./stacks.construct");
  return stacksOf(cluster);
}

function synthesize(draft: ClusterDraft): MatchedStack[] {
  const matched = new Set<StateResource>();
  return stacksFor(draft.key, draft.settings).map(([role, json]) => new MatchedStack(role, json, draft, matched));
}

function reasonOf({ rule, path, message }: Problem): string {
  return `Keelson refuses ${formatPath(path.slice(2)) || "it"} (${rule}): ${message}`;
}

function waive({ settings }: Pick<ClusterDraft, "settings">, errors: readonly Problem[]): boolean {
  const waivable = errors.filter(({ rule }) => WAIVABLE.has(rule));
  for (const { rule, path } of waivable) {
    const [at, reason] = [path.slice(2), WAIVABLE.get(rule)];
    if (typeof reason === "object") Object.assign(mapAt(valueAt(settings, at)), reason);
    else settings.waivers = [...listAt(settings.waivers), { rule, path: formatPath(at), reason }];
  }
  return waivable.length > 0;
}

/** Writes into `transform` the values that no key has reproduced. Tells whether there were any. */
function keepValues(draft: ClusterDraft, stacks: readonly MatchedStack[]): boolean {
  const before = mapAt(draft.settings.transform);
  let transform = before;
  for (const stack of stacks) {
    for (const block of stack.resources) {
      const object = stack.objectOf(block);
      if (object === undefined) continue;
      for (const mismatch of mismatches(block, stack.reader, draft.valuesOf(object))) {
        const setting = worthKeeping(mismatch, object);
        if (setting === undefined) continue;
        transform = mergeValues(transform, { [block.address]: setting });
        draft.explain(["transform", block.address], object);
      }
    }
  }
  if (isSame(transform, before)) return false;
  draft.settings.transform = transform;
  return true;
}

/** A tag may be added, and a module's own wording gives way to Keelson's. The report lists both. */
function worthKeeping({ field, effect, setting }: Mismatch, object: StateResource): AnyMap | undefined {
  if (effect !== "update" || !/^(tags|description)$/.test(field) || setting === undefined) return setting;
  if (field === "description") return object.module === "" ? setting : undefined;
  const kept = Object.entries(mapAt(setting, "tags")).filter(([key, value]) =>
    value === null ? isSelector(key) : !isModulesTag(object, key),
  );
  return kept.length > 0 ? { tags: Object.fromEntries(kept) } : undefined;
}

function outcomeOf(draft: ClusterDraft, stacks: readonly MatchedStack[]): Reconciled {
  const moves = new Map<StateResource, Move>();
  const refused = new Map<StateResource, string>();
  const additions: Addition[] = [];
  const imports: Record<string, AnyMap> = {};
  const known = mapAt(draft.settings.imports);

  for (const matched of stacks) {
    const stack = `${draft.key}-${matched.role}`;
    const move = (object: StateResource, to: string, changes: string[]): void =>
      void moves.set(object, { state: object.state, from: object.address, stack, to, changes });
    for (const block of matched.resources) {
      const object = matched.objectOf(block);
      if (object !== undefined) {
        const found = mismatches(block, matched.reader, draft.valuesOf(object));
        const harmful = found.filter(({ effect }) => effect !== "update");
        const harm = harmful.some(({ effect }) => effect === "replace") ? "replace it" : "roll its nodes";
        if (harmful.length > 0)
          refused.set(object, `Keelson would ${harm}, over ${some(harmful.map(({ field }) => field))}.`);
        const id = migratedType(block.type).importId?.(draft.valuesOf(object));
        if (hasUnknown(id)) refused.set(object, "Its import ID holds a sensitive value, which Terraform refuses.");
        (imports[matched.role] ??= {})[block.address] = id;
        move(
          object,
          block.address,
          found.map(({ field }) => field),
        );
        continue;
      }

      const config = matched.reader.attributes(block);
      const release = draft.taken.find(
        ({ type, values }) =>
          type === "helm_release" &&
          type === block.type &&
          values.name === config.name &&
          values.namespace === config.namespace,
      );
      if (release) move(release, block.address, ["a new Helm revision"]);
      else if (!(block.address in mapAt(known, matched.role))) additions.push({ stack, address: block.address });

      const freshes = matched.kubernetesObjects(block);
      for (const { resource, body } of draft.objects) {
        // Karpenter's keys hold an object's `spec` alone.
        const isKeyed = String(body.apiVersion).startsWith("karpenter.");
        const olds = asObjects([isKeyed ? { ...body, metadata: { name: mapAt(body, "metadata").name } } : body]);
        const fresh = freshes.filter((one) => olds.map(labelOf).includes(labelOf(one)));
        if (fresh.length === 0) continue;
        const neighbours = (): typeof freshes => matched.resources.flatMap((one) => matched.kubernetesObjects(one));
        const findings = objectFindings(olds, fresh, neighbours);
        const harmful = findings.find(({ effect, fails }) => effect !== "update" || fails);
        if (harmful) refused.set(resource, `Keelson would change ${harmful.path}. ${harmful.fails ?? harmful.why}`);
        move(
          resource,
          block.address,
          findings.map(({ path }) => String(path).replace(/^.*?\]\./, "")),
        );
      }
    }
  }

  // The fleet names these, so leaving one behind quietly would have Keelson make it a second time.
  for (const object of draft.taken.filter((one) => !moves.has(one) && !isData(one) && draft.hasSettings(one)))
    refused.set(object, "Keelson would make a new one in its place.");
  draft.settings.imports = mergeValues(known, imports);
  return { draft, moves, additions, refused };
}

/** Finds, for each resource of a synthesized stack, the object of the state that it stands for. */
class MatchedStack {
  readonly reader: StackReader;
  private readonly matches = new Map<string, StateResource | undefined>();

  constructor(
    readonly role: string,
    json: AnyMap,
    private readonly draft: ClusterDraft,
    /** What a resource of any of the cluster's stacks stands for already. */
    private readonly matched: Set<StateResource>,
  ) {
    const configuration = configurationOf(json, MODULES);
    this.reader = new StackReader(configuration, { computed: (block, attribute) => this.computed(block, attribute) });
  }

  get resources(): Block[] {
    return [...this.reader.configuration.blocks.values()].filter(
      // A terraform_data is only in the state.
      ({ mode, type, config }) => mode === "resource" && config.count !== 0 && type !== "terraform_data",
    );
  }

  objectOf(block: Block): StateResource | undefined {
    if (!this.matches.has(block.address)) this.matches.set(block.address, this.search(block));
    return this.matches.get(block.address);
  }

  /** What a release of Keelson's own chart holds. */
  kubernetesObjects(block: Block): readonly StoredObject[] {
    const release = this.reader.attributes(block);
    return objectsOf({ ...release, values: listAt(release, "values")[0] });
  }

  private search(block: Block): StateResource | undefined {
    const { identity = [], implied, importId, lasting } = migratedType(block.type);
    if (importId === undefined) return undefined;
    const identityOf = (values: AnyMap): unknown[] =>
      identity
        .map((field) => meaningOf("string", valuesAt(values, field.split("."))[0]))
        .map((value) => lasting?.(String(value)) ?? value);
    const wanted =
      identity.length > 0 ? identityOf({ ...implied?.(block, this.reader), ...this.reader.attributes(block) }) : [];
    const found = this.draft.taken.find(
      (one) =>
        one.type === block.type && !this.matched.has(one) && isSame(identityOf(this.draft.valuesOf(one)), wanted),
    );
    if (found) this.matched.add(found);
    return found;
  }

  private computed(block: Block, attribute: string): string | undefined {
    const object = block.mode === "data" ? undefined : this.objectOf(block);
    const values = block.mode === "data" ? this.draft.lookups[block.type] : object && this.draft.valuesOf(object);
    return textAt(mapAt(values), attribute.replace(/\[0\]/g, "").slice(1));
  }
}
