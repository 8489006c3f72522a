// v1beta1 kept kubelet settings on the pool, and v1 keeps them on the class. Pools that disagree need a class each.
import { isDeepStrictEqual } from "node:util";
import { isMap, type AnyMap } from "../../constructs/core/maps";
import { quote } from "../../constructs/core/wording";
import type { Draft } from "./draft";
import type { Piece } from "./piece";

export interface PoolKubelet {
  readonly pool: string;
  readonly settings: unknown;
  readonly piece: Piece;
}

export function moveKubelets(draft: Draft, all: readonly PoolKubelet[]): void {
  const kubelets = all.filter(({ settings }) => JSON.stringify(settings) !== "{}");
  const referenceOf = (pool: string): string[] => ["nodePools", pool, "template", "spec", "nodeClassRef", "name"];
  const classOf = (pool: string): string => draft.originOf(referenceOf(pool))?.text ?? "";
  const pools = Object.keys(draft.get("nodePools") ?? {});
  // The classes that a pool relies on as they are.
  const taken = new Set(pools.filter((pool) => !kubelets.some((one) => one.pool === pool)).map(classOf));
  const homes: { original: string; settings: unknown; name: string }[] = [];

  for (const { pool, settings, piece } of kubelets) {
    const original = classOf(pool);
    const nodeClass = draft.get("nodeClasses", original);
    if (!isMap(nodeClass)) {
      const message = `In v1 these settings belong to the EC2NodeClass ${quote(original)}, which is not in the files.`;
      draft.refuse(piece, "import/missing-class", message, "Import the pool together with its class.");
      continue;
    }

    let name = homes.find((home) => home.original === original && isDeepStrictEqual(home.settings, settings))?.name;
    if (name === undefined) {
      const isFree =
        isDeepStrictEqual(nodeClass.kubelet, settings) || (!taken.has(original) && nodeClass.kubelet === undefined);
      name = isFree ? original : copyClass(draft, original, nodeClass, pool);
      draft.set(["nodeClasses", name, "kubelet"], settings, piece);
      homes.push({ original, settings, name });
    }
    if (name === original) draft.changed(piece, `The kubelet settings are now on the class ${quote(name)}.`);
    else {
      draft.set(referenceOf(pool), name, piece);
      const message = `The pools of the class ${quote(original)} differ in their kubelet settings, so ${quote(pool)} gets the copy ${quote(name)}.`;
      draft.changed(piece, message, "Expect this pool's nodes to be replaced.");
    }
  }
}

function copyClass(draft: Draft, original: string, nodeClass: AnyMap, pool: string): string {
  // The name becomes a label's value, which holds 63 characters.
  const stem = `${original}-${pool}`.slice(0, 58).replace(/[.-]+$/, "");
  let name = stem;
  for (let number = 2; draft.get("nodeClasses", name) !== undefined; number++) name = `${stem}-${number}`;
  const origin = draft.originOf(["nodeClasses", original]);
  if (origin) draft.set(["nodeClasses", name], structuredClone(nodeClass), origin);
  return name;
}
