import { differences, formatSteps, listAt, mapAt } from "../../../constructs/core/differences";
import { isMap, valueAt, type AnyMap } from "../../../constructs/core/maps";
import { some } from "../../../constructs/core/wording";
import type { KubernetesObject, ObjectEdit } from "../../../constructs/kubernetes/kind";
import type { Verdict } from "../../../constructs/terraform/resource-type";
import { withHazards, type Finding } from "../change";
import { kubernetesKind } from "../known-types";

/** The objects of a release of Keelson's own chart. Any other resource has none. */
export function objectsOf(release: AnyMap): KubernetesObject[] {
  if (!String(release.chart).endsWith("/keelson-objects")) return [];
  return listAt(release, "values", "objects")
    .filter(isMap)
    .map((body) => {
      const [kind, metadata] = [String(body.kind), mapAt(body, "metadata")];
      const type = [kind, ...String(body.apiVersion).split("/").slice(0, -1)].join(".");
      const namespace = kubernetesKind(type).isClusterScoped
        ? undefined
        : String(metadata.namespace ?? release.namespace ?? "default");
      return { type, kind, name: String(metadata.name), namespace, body };
    });
}

export function labelOf({ kind, namespace, name }: KubernetesObject): string {
  return `${kind}[${namespace === undefined ? "" : `${namespace}/`}${name}]`;
}

/** A sentence that lists a release's objects, those that matter most first. */
export function describeObjects(release: AnyMap): string {
  const objects = objectsOf(release).sort((a, b) => Number(lossOf(b) !== undefined) - Number(lossOf(a) !== undefined));
  return objects.length === 0 ? "" : `It holds ${some(objects.map(labelOf))}.`;
}

/** What follows when all of a release's objects are deleted. */
export function lossOfObjects(release: AnyMap): string {
  return [...new Set(objectsOf(release).flatMap((object) => lossOf(object) ?? []))].join(" ");
}

function lossOf(object: KubernetesObject): string | undefined {
  if (isKept(object)) return undefined;
  const { loss } = kubernetesKind(object.type);
  return typeof loss === "function" ? loss(object) : loss;
}

function isKept({ body }: KubernetesObject): boolean {
  return valueAt(body, ["metadata", "annotations", "helm.sh/resource-policy"]) === "keep";
}

/** Compares a release's objects by identity, so that their order does not count. */
export function objectFindings(before: AnyMap, after: AnyMap, neighbours: ObjectEdit["neighbours"]): Finding[] {
  const [olds, freshes] = [objectsOf(before), objectsOf(after)];
  const isNamesake = (a: KubernetesObject, b: KubernetesObject): boolean => a.type === b.type && a.name === b.name;
  const twinOf = (object: KubernetesObject, others: KubernetesObject[]): KubernetesObject | undefined =>
    others.find((other) => isNamesake(object, other) && object.namespace === other.namespace);
  const added = new Set(freshes.filter((fresh) => !twinOf(fresh, olds)));

  const findings = olds.flatMap((old): Finding[] => {
    const fresh = twinOf(old, freshes) ?? [...added].find((other) => isNamesake(old, other));
    if (fresh === undefined)
      return [{ type: old.type, object: labelOf(old), path: labelOf(old), before: old.body, ...judgeRemoval(old) }];
    const object = labelOf(fresh);
    if (added.delete(fresh)) {
      return [
        {
          type: fresh.type,
          object,
          path: `${object}.metadata.namespace`,
          before: old.namespace,
          after: fresh.namespace,
          effect: "replace",
          why:
            kubernetesKind(old.type).move?.(old) ??
            "An object cannot move to another namespace, so it is made anew there.",
        },
      ];
    }
    return differences(old.body, fresh.body).map((difference) => ({
      type: fresh.type,
      object,
      path: formatSteps(["_", ...difference.steps]).replace("_", () => object),
      before: difference.before,
      after: difference.after,
      ...judgeEdit({ old, fresh, difference, neighbours }),
    }));
  });
  const creations = [...added].map((fresh): Finding => ({
    type: fresh.type,
    object: labelOf(fresh),
    path: labelOf(fresh),
    after: fresh.body,
    ...withHazards(
      { effect: "create", why: "A new object." },
      {
        risk: kubernetesKind(fresh.type).risk?.({
          old: { ...fresh, body: {} },
          fresh,
          difference: { steps: [], before: undefined, after: fresh.body },
          neighbours,
        }),
      },
    ),
  }));
  return [...findings, ...creations];
}

function judgeRemoval(object: KubernetesObject): Verdict {
  if (isKept(object))
    return { effect: "destroy", why: "Helm lets go of the object. It stays, and nothing manages it." };
  const why = `Helm deletes the object. ${lossOf(object) ?? ""}`.trim();
  return kubernetesKind(object.type).removal ?? { effect: "destroy", why };
}

function judgeEdit(edit: ObjectEdit): Verdict {
  const { judge, fails, risk } = kubernetesKind(edit.fresh.type);
  const verdict = judge?.(edit) ?? { effect: "update", why: "The object is changed in place." };
  return withHazards(verdict, { fails: fails?.(edit), risk: risk?.(edit) });
}
