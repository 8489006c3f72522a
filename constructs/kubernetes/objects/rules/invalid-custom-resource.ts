import { formatPath, listAt, maskMessage, quote, type Rule } from "../../../core";
import { schemaFaults } from "../crd";
import { describeObject, Inventory } from "../inventory";
import { isLeftAsItIs } from "./unserved-api-version";

export const invalidCustomResource: Rule<Inventory> = {
  name: "manifests/invalid-custom-resource",
  severity: "error",
  summary: "A custom resource does not fit the schema of its CRD: a field is missing, unknown, or has a wrong value.",
  *check(inventory) {
    for (const [type, [{ served, crd, group }, ...others]] of inventory.definitions()) {
      for (const one of others.length > 0 || isLeftAsItIs(inventory, crd) ? [] : inventory.ofType(type)) {
        if (one.origin === "summary") continue;
        for (const { path: field, message, fix, isDropped, isMissing } of schemaFaults(
          one.object,
          served.get(one.object.apiVersion)?.(),
        )) {
          if (isMissing && mayBeFilledIn(inventory, group)) continue;
          const path = inventory.pathOf(one, field);
          // A chart may write a field for a newer operator, which does no harm.
          if (isDropped && one.origin === "chart" && !hasKey(one.owner.chart?.ownValues, field.at(-1))) continue;
          const masked = maskMessage(message, one.object, field, quote);
          yield {
            path,
            message: `In the ${describeObject(one)}, ${formatPath(field)} ${masked}, so the API server would ${isDropped ? "drop it" : "refuse the object"}.`,
            fix,
          };
        }
      }
    }
  },
};

/** The API server calls mutating webhooks before it validates. */
function mayBeFilledIn(inventory: Inventory, group: string): boolean {
  return inventory
    .ofType("admissionregistration.k8s.io/MutatingWebhookConfiguration")
    .flatMap(({ object }) => listAt(object, "webhooks").flatMap((webhook) => listAt(webhook, "rules")))
    .some((rule) => listAt(rule, "apiGroups").includes(group));
}

function hasKey(value: unknown, key: unknown): boolean {
  return (
    typeof value === "object" && Object.entries(value ?? {}).some(([its, item]) => its === key || hasKey(item, key))
  );
}
