import { hasToken, isMap, quote, type AnyMap, type Path, type Rule } from "../../../../core";
import type { NewClusterSubject } from "../../rules/subject";
import { listedAddons } from "../schema";

export const invalidAddonToleration: Rule<NewClusterSubject> = {
  name: "eks/invalid-addon-toleration",
  severity: "error",
  summary: "An EKS add-on's configuration has a toleration that Kubernetes refuses.",
  *check({ cluster: { eksAddons } }) {
    for (const [name, { configuration }] of listedAddons(eksAddons)) {
      for (const [path, toleration] of tolerationsIn(configuration, ["eksAddons", name, "configuration"])) {
        const [key, message, fix] = (!hasToken(toleration) && faultOf(toleration)) || [];
        if (key && fix)
          yield { path: [...path, key], message: `${message}, so Kubernetes would refuse the add-on's pods.`, fix };
      }
    }
  },
};

function tolerationsIn(value: unknown, at: Path): [Path, AnyMap][] {
  return Object.entries(isMap(value) ? value : {}).flatMap(([key, item]): [Path, AnyMap][] =>
    key === "tolerations" && Array.isArray(item)
      ? item.flatMap((one, index): [Path, AnyMap][] => (isMap(one) ? [[[...at, key, index], one]] : []))
      : tolerationsIn(item, [...at, key]),
  );
}

/** Follows the API server's `ValidateTolerations`, in which an empty string is the same as an absent field. */
function faultOf({
  key,
  operator,
  value,
  effect,
  tolerationSeconds,
}: AnyMap): [key: string, message: string, fix: string] | undefined {
  if (operator && operator !== "Equal" && operator !== "Exists")
    return ["operator", `${quote(operator)} is not an operator`, 'Use "Equal" or "Exists".'];
  if (effect && !["NoSchedule", "PreferNoSchedule", "NoExecute"].includes(String(effect)))
    return ["effect", `${quote(effect)} is not an effect`, 'Use "NoSchedule", "PreferNoSchedule" or "NoExecute".'];
  if (!key && operator !== "Exists")
    return ["operator", 'A toleration without a key needs the operator "Exists"', "Set that, or name a key."];
  if (value && operator === "Exists") return ["value", '"Exists" takes no value', 'Remove it, or use "Equal".'];
  if (typeof (value ?? "") !== "string") return ["value", "A taint's value is text", "Put it in quotes."];
  if (typeof tolerationSeconds === "number" && effect !== "NoExecute")
    return ["tolerationSeconds", 'Only the effect "NoExecute" takes a time', "Set that effect, or remove the time."];
  return undefined;
}
