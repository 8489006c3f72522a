import { groupBy } from "../../constructs/core/maps";
import { clusterOfStack } from "../../stacks/output/departed";
import { type Change, type Effect } from "../../operations/diff/change";
import { bySubject, cut, printable } from "./lines";

const MOST_NODES = 24;
const COLOURS: Readonly<Record<Effect, string>> = {
  destroy: "#ffc1c0",
  replace: "#ffd8b5",
  "rolls-nodes": "#fae17d",
  update: "#b6e3ff",
  create: "#aceebb",
};

/** A flowchart from each affected cluster, through its stacks, to the worst of its changes. */
export function mermaid(changes: readonly Change[]): string {
  const subjects = bySubject(changes).map(([worst]) => worst);
  const drawn = subjects.slice(0, MOST_NODES);
  const lines = ["flowchart LR"];
  const clusters = groupBy(drawn, ({ stack }) => clusterOfStack(stack) ?? stack);
  let ids = 0;
  for (const [cluster, inCluster] of clusters) {
    const clusterId = `n${ids++}`;
    lines.push(`${clusterId}(["${label(cluster)}"])`);
    for (const [stack, inStack] of groupBy(inCluster, (change) => change.stack)) {
      const stackId = stack === cluster ? clusterId : `n${ids++}`;
      if (stackId !== clusterId) lines.push(`${clusterId} --- ${stackId}["${label(stack)}"]`);
      for (const { effect, address, object } of inStack) {
        lines.push(`${stackId} -- "${effect}" --> n${ids++}["${label(object ?? address)}"]:::${classOf(effect)}`);
      }
      const rest = subjects.filter((change) => change.stack === stack).length - inStack.length;
      if (rest > 0) lines.push(`${stackId} -.- n${ids++}["${rest} more"]`);
    }
  }
  for (const effect of new Set(drawn.map((change) => change.effect)))
    lines.push(`classDef ${classOf(effect)} fill:${COLOURS[effect]},color:#000`);
  return lines.join("\n  ");
}

function classOf(effect: Effect): string {
  return effect.replace("-nodes", "");
}

function label(text: string): string {
  return printable(cut(text, 80)).replace(/[^\w ./-]/gu, (character) => `#${character.codePointAt(0)};`);
}
