import { hasToken, isMap, listAt, quote, valueAt, type Rule } from "../../../core";
import { describeObject, fixIn, Inventory, type PodOwner } from "../inventory";
import { POD_SECURITY } from "../kinds";
import { accessOf, DEFAULT_CAPABILITIES, describeAccess } from "../pod-access";

const RESTRICTED_VOLUMES =
  /^(name|configMap|csi|downwardAPI|emptyDir|ephemeral|image|persistentVolumeClaim|projected|secret|hostPath)$/;

export const podSecurity: Rule<Inventory> = {
  name: "manifests/pod-security",
  severity: "error",
  summary: "A pod breaks the Pod Security Standard that its namespace enforces.",
  *check(inventory) {
    const enforced = inventory.ofType("/Namespace").flatMap(({ name, object }) => {
      const level = object.metadata.labels?.[POD_SECURITY];
      return level === "baseline" || level === "restricted" ? [[name, level] as const] : [];
    });
    const levels = new Map(enforced);
    for (const one of levels.size > 0 ? inventory.podOwners() : []) {
      const level = levels.get(one.namespace);
      if (level === undefined) continue;
      const allowed = level === "baseline" ? DEFAULT_CAPABILITIES : ["NET_BIND_SERVICE"];
      const taken = accessOf(one).filter(({ kind, what }) => kind !== "capability" || !allowed.includes(what));
      const lacking = lackedBy(one, level);
      if (taken.length + lacking.length === 0) continue;
      const faults = [
        ...(taken.length > 0 ? [`use ${describeAccess(taken)}`] : []),
        ...(lacking.length > 0 ? [`lack ${lacking.join(", ")}`] : []),
      ];
      yield {
        path: inventory.pathOf(one, taken[0]?.path ?? one.podPath),
        message: `The namespace ${quote(one.namespace)} enforces the ${level} standard, and would refuse the pods of the ${describeObject(one)}: they ${faults.join(", and ")}.`,
        fix: fixIn(one, `Change the pod, or lower the namespace's label ${POD_SECURITY}.`),
      };
    }
  },
};

/** From Kubernetes' Pod Security Standards. They ask less of a Windows pod, and of one in its own user namespace. */
function lackedBy({ pod, containers }: PodOwner, level: string): string[] {
  const contexts = [pod, ...containers.map(({ container }) => container)].map(({ securityContext }) => securityContext);
  if (hasToken(contexts)) return [];
  const [shared, ...own] = contexts;
  const each = (...path: string[]): unknown[] => own.map((context) => valueAt(context, path) ?? valueAt(shared, path));
  const isRestricted = level === "restricted";
  const isLinux = isRestricted && valueAt(pod, ["os", "name"]) !== "windows";
  const profiles = each("seccompProfile", "type");
  const lacks = {
    '"allowPrivilegeEscalation: false"': isLinux && each("allowPrivilegeEscalation").some((value) => value !== false),
    '"capabilities: { drop: [ALL] }"':
      isLinux && own.some((one) => !listAt(one, "capabilities", "drop").includes("ALL")),
    '"runAsNonRoot: true"':
      isRestricted && pod.hostUsers !== false && each("runAsNonRoot").some((value) => value !== true),
    "a user other than root": isRestricted && pod.hostUsers !== false && each("runAsUser").includes(0),
    '"seccompProfile: { type: RuntimeDefault }"':
      profiles.includes("Unconfined") || (isLinux && profiles.some((type) => !type)),
    "a claim in place of a volume of another kind":
      isRestricted &&
      listAt(pod, "volumes").some((volume) =>
        Object.entries(isMap(volume) ? volume : {}).some(
          ([key, value]) => value !== null && !RESTRICTED_VOLUMES.test(key),
        ),
      ),
  };
  return Object.entries(lacks).flatMap(([what, isLacking]) => (isLacking ? what : []));
}
