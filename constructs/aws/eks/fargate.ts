import type { EksFacts, FargateSelector } from "./facts";

/** Whether a Fargate profile's selector takes a pod. */
export function selectsPod(
  selector: FargateSelector,
  namespace: string,
  labels: Readonly<Record<string, string>>,
): boolean {
  return (
    matches(selector.namespace, namespace) &&
    Object.entries(selector.labels ?? {}).every(([key, value]) =>
      Object.entries(labels).some(([podKey, podValue]) => matches(key, podKey) && matches(value, podValue)),
    )
  );
}

/** Whether one of the cluster's Fargate profiles takes a pod. */
export function fargateTakes(
  { capacity }: EksFacts,
  namespace: string,
  labels: Readonly<Record<string, string>> = {},
): boolean {
  return (capacity?.fargate ?? []).some((selector) => selectsPod(selector, namespace, labels));
}

/** Whether Fargate takes any pod of a namespace, whatever labels that needs. */
export function fargateCovers(selectors: readonly FargateSelector[], namespace: string): boolean {
  return selectors.some((selector) => selectsPod({ namespace: selector.namespace }, namespace, {}));
}

/** Fargate's wildcards, matched by keeping the set of positions that the pattern so far can reach. */
function matches(pattern: string, text: string): boolean {
  let reached = [0];
  for (const character of pattern) {
    const [first] = reached;
    if (first === undefined) return false;
    reached =
      character === "*"
        ? Array.from({ length: text.length - first + 1 }, (_, skipped) => first + skipped)
        : reached.filter((at) => at < text.length && [text[at], "?"].includes(character)).map((at) => at + 1);
  }
  return reached.includes(text.length);
}
