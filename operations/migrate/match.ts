// Finds, for each resource of a synthesized stack, the object of the state that it stands for.
import { isSame, listAt, mapAt, valuesAt } from "../../constructs/core/differences";
import type { AnyMap } from "../../constructs/core/maps";
import type { KubernetesObject } from "../../constructs/kubernetes/kind";
import { textAt, type StateResource } from "../../constructs/terraform/migration";
import { configurationOf, type Block } from "../../constructs/terraform/read/configuration";
import { StackReader } from "../../constructs/terraform/read/stack";
import { FEATURES } from "../diff/known-types";
import { objectsOf } from "../diff/kubernetes/objects";
import { meaningOf } from "./compare";
import { migratedType, type ClusterDraft } from "./draft";

export class MatchedStack {
  readonly reader: StackReader;
  private readonly matches = new Map<string, StateResource | undefined>();

  constructor(
    readonly role: string,
    json: AnyMap,
    private readonly draft: ClusterDraft,
    /** What a resource of any of the cluster's stacks stands for already. */
    private readonly matched: Set<StateResource>,
  ) {
    const configuration = configurationOf(
      json,
      FEATURES.flatMap(({ modules = [] }) => modules),
    );
    this.reader = new StackReader(configuration, { computed: (block, attribute) => this.computed(block, attribute) });
  }

  get resources(): Block[] {
    return [...this.reader.configuration.blocks.values()].filter(
      ({ mode, config }) => mode === "resource" && config.count !== 0,
    );
  }

  objectOf(block: Block): StateResource | undefined {
    if (!this.matches.has(block.address)) this.matches.set(block.address, this.search(block));
    return this.matches.get(block.address);
  }

  /** What a release of Keelson's own chart holds. */
  kubernetesObjects(block: Block): readonly KubernetesObject[] {
    const release = this.reader.attributes(block);
    return objectsOf({ ...release, values: listAt(release, "values")[0] });
  }

  private search(block: Block): StateResource | undefined {
    const { identity = [], importId } = migratedType(block.type);
    if (importId === undefined) return undefined;
    const identityOf = (values: AnyMap): unknown[] =>
      identity.map((field) => meaningOf("string", valuesAt(values, field.split("."))[0]));
    const wanted = identity.length > 0 ? identityOf(this.reader.attributes(block)) : [];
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
