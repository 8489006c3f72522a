import { isSame, type AnyMap } from "../../constructs/core";
import { RESOURCE_TYPES } from "../../constructs/resource-types";
import { shown } from "../../constructs/terraform/read/unknown";
import { EFFECTS } from "../../constructs/terraform/resource-type";
import type { Change } from "./change";
import { objectKind, resourceType } from "./known-types";
import { labelOf } from "./objects";
import { StackComparison } from "./terraform/stack";

/** Terraform JSON by the name of its stack. */
export type Stacks = ReadonlyMap<string, AnyMap>;

/** Every change between two sets of stacks, the worst first, with secrets masked. */
export function diffStacks(before: Stacks, after: Stacks): Change[] {
  const names = [...new Set([...before.keys(), ...after.keys()])].sort();
  const stacks = names.map((name) => new StackComparison(name, before.get(name), after.get(name)));
  const direct = stacks
    .filter(({ name }) => !isSame(before.get(name), after.get(name)))
    .flatMap((stack) => stack.changes());
  return shown([...direct, ...consequences(stacks)]).sort(worstFirst);
}

/** Puts what fails first, and then orders by effect. Within one it puts clusters first and then nodes, ahead of the many parts that follow them. */
export function worstFirst(a: Change, b: Change): number {
  const weight = ({ type = "", object }: Change): number =>
    [undefined, "nodes", "cluster"].indexOf((object === undefined ? resourceType : objectKind)(type).holds);
  const fails = (change: Change): number => Number(change.fails !== undefined);
  return fails(b) - fails(a) || EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect) || weight(b) - weight(a);
}

/** What the edits do to objects that were not edited. */
function consequences(stacks: readonly StackComparison[]): Change[] {
  return stacks
    .flatMap(({ editsInPlace }) => editsInPlace)
    .flatMap((edit) =>
      RESOURCE_TYPES.flatMap((feature) => feature.consequences?.(edit, stacks) ?? []).map(
        ({ object, field, ...rest }) => ({
          ...rest,
          ...(object
            ? { type: object.type, object: labelOf(object), path: `${labelOf(object)}.${field}` }
            : { type: "helm_release", path: field }),
          before: edit.difference.before,
          after: edit.difference.after,
        }),
      ),
    );
}
