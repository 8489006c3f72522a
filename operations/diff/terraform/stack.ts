import type { AnyMap } from "../../../constructs/core/maps";
import type { Change, Finding, Verdict } from "../change";
import {
  differences,
  fieldOf,
  formatSteps,
  isSame,
  isWithin,
  listAt,
  type Difference,
} from "../../../constructs/core/differences";
import { flagWiderIam } from "../iam";
import { judgeControllerUpgrade } from "../kubernetes/karpenter";
import {
  describeObjects,
  lossOfObjects,
  objectFindings,
  objectsOf,
  type KubernetesObject,
} from "../kubernetes/objects";
import { causesOf, pending, unknown } from "../../../constructs/terraform/read/unknown";
import { judgeAttribute, lossOf } from "./attributes";
import {
  configurationOf,
  ignoredFields,
  isForgotten,
  isImported,
  movedTo,
  providerOf,
  type Block,
  type Configuration,
} from "../../../constructs/terraform/read/configuration";
import { comparable } from "./documents";
import { defaultTagFindings, judgeTemplateEdit } from "./launch-template";
import { judgeMove, placeOf, type Place } from "./providers";
import { StackReader } from "../../../constructs/terraform/read/stack";
import { withoutRecovery } from "../../without-recovery";
import { karpenterModule } from "../../../constructs/karpenter/model/module";
import { settingChanges } from "./settings";

/** Compares two versions of one stack. A resource is judged after those that it refers to, as Terraform plans it. */
export class StackComparison {
  readonly old: StackReader;
  readonly fresh: StackReader;
  /** The old blocks, by the address that each has now. */
  private readonly earlier: ReadonlyMap<string, Block>;
  private readonly judged = new Map<string, Finding[]>();

  constructor(
    readonly name: string,
    before: AnyMap | undefined,
    after: AnyMap | undefined,
  ) {
    const [from, to] = [read(before), read(after)];
    this.earlier = new Map([...from.blocks.values()].map((block) => [movedTo(block.address, to), block]));
    this.old = new StackReader(from, {
      usesDefaults: true,
      computed: (block, attribute) => unknown(movedTo(block.address, to) + attribute),
    });
    this.fresh = new StackReader(to, {
      usesDefaults: true,
      computed: (block, attribute) => this.computed(block, attribute),
    });
  }

  changes(): Change[] {
    const { blocks } = this.fresh.configuration;
    const gone = [...this.earlier].filter(([address]) => !blocks.has(address)).map(([, block]) => block);
    const isOnBothSides = [this.old, this.fresh].every(
      ({ configuration }) => Object.keys(configuration.json).length > 0,
    );
    const at = ({ address }: Block, findings: Finding[]): Omit<Change, "stack">[] =>
      findings.map((finding) => ({ address, ...finding }));
    return [
      ...[...blocks.values()].filter(isReported).flatMap((block) => at(block, this.findings(block))),
      ...gone
        .filter(({ type, mode }) => mode !== "data" && type !== "karpenter_module")
        .flatMap((block) => at(block, this.removal(block))),
      ...(isOnBothSides ? settingChanges(this.old, this.fresh) : []),
    ].map((change) => ({ stack: this.name, ...change }));
  }

  /** The Kubernetes objects that the stack now holds, by the address of their release. */
  objects(): { address: string; object: KubernetesObject }[] {
    return [...this.fresh.configuration.blocks.values()]
      .filter(({ type }) => type === "helm_release")
      .flatMap((block) =>
        objectsOf(attributesOf(this.fresh, block)).map((object) => ({ address: block.address, object })),
      );
  }

  private findings(block: Block): Finding[] {
    if (!this.judged.has(block.address)) this.judged.set(block.address, []).set(block.address, this.judge(block));
    return this.judged.get(block.address) ?? [];
  }

  private judge(block: Block): Finding[] {
    const earlier = this.earlier.get(block.address);
    const after = attributesOf(this.fresh, block);
    if (earlier === undefined) return block.type === "karpenter_module" ? [] : this.creation(block, after);

    const before = attributesOf(this.old, earlier);
    const ignored = ignoredFields(block);
    const findings = [
      ...this.edits(earlier, block, ignored),
      ...this.triggers(block),
      ...defaultTagFindings(block, this.old, this.fresh),
    ].map((one) => (one.effect === "replace" ? { ...one, why: sentences(one.why, losses(block, before)) } : one));
    if (earlier.address !== block.address) {
      const why = "Moved in the state only.";
      findings.push({ effect: "update", path: "address", before: earlier.address, after: block.address, why });
    }
    const inObjects = objectFindings(before, after, () => this.objects().map(({ object }) => object));
    const areObjectsFrozen = ignored.includes("values") && !findings.some(({ effect }) => effect === "replace");
    const frozen: Verdict = {
      effect: "update",
      why: "This was submitted once. Terraform ignores the edit, so nothing happens.",
    };
    return [
      ...flagWiderIam(block.type, before, after, findings),
      ...(areObjectsFrozen ? inObjects.map((finding) => ({ ...finding, ...frozen })) : inObjects),
    ];
  }

  private edits(earlier: Block, block: Block, ignored: readonly string[]): Finding[] {
    const [before, after] = [attributesOf(this.old, earlier), attributesOf(this.fresh, block)];
    const [from, to] = [whereIs(this.old, earlier), whereIs(this.fresh, block)];
    const skipped = [
      ...ignored,
      // These are judged apart: a place together with its provider's, and objects one by one.
      ...(["region", "project"] as const).filter((key) => from[key] !== undefined && to[key] !== undefined),
      ...(objectsOf(before).length + objectsOf(after).length > 0 ? ["values.objects"] : []),
    ];
    const edits = differences(before, after)
      .filter(({ steps }) => !skipped.some((field) => field === "all" || isWithin(fieldOf(steps), field)))
      .map((edit) => ({
        path: formatSteps(edit.steps),
        before: edit.before,
        after: edit.after,
        ...this.verdict(block, edit),
      }));
    const move = judgeMove(from, to);
    return move ? [move, ...edits] : edits;
  }

  private verdict(block: Block, edit: Difference): Verdict {
    const verdict = judgeAttribute(block, edit);
    if (verdict.effect !== "update") return verdict;
    return (
      judgeControllerUpgrade(block.config, edit) ?? judgeTemplateEdit(block, edit, this.fresh.configuration) ?? verdict
    );
  }

  private triggers({ config }: Block): Finding[] {
    return listAt(config, "lifecycle", "replace_triggered_by").flatMap((trigger): Finding[] => {
      const code = String(trigger).replace(/^\$\{(.*)\}$/, "$1");
      const whole = this.fresh.configuration.blocks.get(code);
      const hasFired = whole
        ? this.earlier.has(code) && this.findings(whole).length > 0
        : !isSame(this.old.value(`\${${code}}`), this.fresh.value(`\${${code}}`));
      const why = `A change to ${code} triggers a replacement.`;
      return hasFired ? [{ effect: "replace", path: "lifecycle.replace_triggered_by", why }] : [];
    });
  }

  private creation({ address, type }: Block, after: AnyMap): Finding[] {
    const what = isImported(address, this.fresh.configuration) ? "An existing resource is imported." : "New.";
    return flagWiderIam(type, undefined, after, [
      { effect: "create", path: "", after, why: sentences(what, describeObjects(after)) },
    ]);
  }

  private removal(block: Block): Finding[] {
    const before = attributesOf(this.old, block);
    const { configuration } = this.fresh;
    if (isForgotten(block.address, configuration))
      return [{ effect: "update", path: "", before, why: "Terraform forgets it, and it keeps running." }];
    const why =
      Object.keys(configuration.json).length === 0
        ? "Its stack is gone. Destroy the stack first, or this keeps running, and costing, outside Terraform."
        : sentences("No longer in the configuration.", losses(block, before));
    return flagWiderIam(block.type, before, undefined, [{ effect: "destroy", path: "", before, why }]);
  }

  private computed(block: Block, attribute: string): string {
    const code = block.address + attribute;
    if (block.mode === "data") {
      const twin = this.sameLookUp(block);
      if (twin !== undefined) return unknown(twin.address + attribute);
      return this.earlier.has(block.address) ? pending(code, block.address) : unknown(code);
    }
    const findings = this.findings(block);
    const isNewVersion =
      /^\.(latest|default)_version$/.test(attribute) && findings.some(({ effect }) => effect === "rolls-nodes");
    const isReplaced = findings.some(({ effect, object }) => effect === "replace" && object === undefined);
    return isReplaced || isNewVersion ? pending(code, block.address) : unknown(code);
  }

  /** Terraform reads a data source only during the apply, if a resource that it names is about to change. */
  private isReadLate({ config }: Block): boolean {
    const names = JSON.stringify(config).match(/(?<![\w.-])[a-z]\w*\.[\w-]+/g) ?? [];
    return names.some((name) => {
      const named = this.fresh.configuration.blocks.get(name);
      return named?.mode === "resource" && this.findings(named).some(({ path }) => path !== "address");
    });
  }

  /** The old data source that asks the same question in the same place, under whatever name. */
  private sameLookUp(block: Block): Block | undefined {
    const question = attributesOf(this.fresh, block);
    if (causesOf(question).length > 0 || this.isReadLate(block)) return undefined;
    return [this.earlier.get(block.address), ...this.earlier.values()].find(
      (other) =>
        other?.mode === "data" &&
        other.type === block.type &&
        isSame(attributesOf(this.old, other), question) &&
        judgeMove(whereIs(this.old, other), whereIs(this.fresh, block)) === undefined,
    );
  }
}

function read(json: AnyMap = {}): Configuration {
  return configurationOf(withoutRecovery(json), [karpenterModule]);
}

function isReported({ mode }: Block): boolean {
  return mode !== "data";
}

const compared = new WeakMap<AnyMap, AnyMap>();

function attributesOf(resolver: StackReader, block: Block): AnyMap {
  const resolved = resolver.attributes(block);
  const attributes = compared.get(resolved) ?? comparable(block.type, resolved);
  compared.set(resolved, attributes);
  return attributes;
}

function losses({ type }: Block, attributes: AnyMap): string {
  return sentences(lossOf(type, attributes), describeObjects(attributes), lossOfObjects(attributes));
}

function whereIs(resolver: StackReader, block: Block): Place {
  return placeOf(block.type, resolver.attributes(block), resolver.provider(providerOf(block)));
}

function sentences(...parts: readonly string[]): string {
  return parts.filter(Boolean).join(" ");
}
