import { matchesWildcards } from "../../core/wildcards";
import type { EksFacts, FargateSelector } from "./facts";

/** Whether a Fargate profile's selector takes a pod. */
export function selectsPod(
  selector: FargateSelector,
  namespace: string,
  labels: Readonly<Record<string, string>>,
): boolean {
  return (
    matchesWildcards(selector.namespace, namespace) &&
    Object.entries(selector.labels ?? {}).every(([key, value]) =>
      Object.entries(labels).some(
        ([podKey, podValue]) => matchesWildcards(key, podKey) && matchesWildcards(value, podValue),
      ),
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
