import type { FargateSelector } from "./facts";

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
