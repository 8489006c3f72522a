// Builds the Kubernetes objects, with what Keelson fills in.
import { isToken, mapValues, unlessEmpty } from "../../core";
import type { KubernetesObject } from "../../kubernetes/fields";
import type { NodeClassSpec } from "./class-schema";
import { NODE_CLASS_GROUP, NODE_CLASS_KIND, type NodePoolSpec } from "./pool-schema";

/** What a node class gets where it does not speak for itself. */
export interface NodeClassDefaults {
  readonly role?: string;
  /** In place of `role`, where the controller cannot reach IAM to make a profile itself. */
  readonly instanceProfile?: string;
  readonly subnetSelectorTerms?: NodeClassSpec["subnetSelectorTerms"];
  readonly securityGroupSelectorTerms?: NodeClassSpec["securityGroupSelectorTerms"];
  readonly tags?: Readonly<Record<string, string>>;
}

/** Whether Karpenter keeps a tag for itself, and refuses a node class that sets it. */
export function isRestrictedTag(key: string): boolean {
  return /^(kubernetes\.io\/cluster|(eks:eks-cluster-name|karpenter\.sh\/node(pool|claim)|karpenter\.k8s\.aws\/ec2nodeclass)$)/.test(
    key,
  );
}

export function nodePoolObject(
  name: string,
  spec: NodePoolSpec,
  classType: { readonly group: string; readonly kind: string } = { group: NODE_CLASS_GROUP, kind: NODE_CLASS_KIND },
): KubernetesObject {
  const filled = change(spec, (pool) => ({
    ...pool,
    template: change(pool.template, (template) => ({
      ...template,
      spec: change(template.spec, (node) => ({
        ...node,
        nodeClassRef: change(node.nodeClassRef, (ref) => ({ ...ref, ...classType }) as typeof ref),
        taints: withoutEmptyValues(node.taints),
        startupTaints: withoutEmptyValues(node.startupTaints),
      })),
    })),
    disruption: change(pool.disruption, (given) => ({ ...given, consolidateAfter: given.consolidateAfter ?? "0s" })),
    limits: change(pool.limits, (limits) => mapValues(limits, asIntOrString)),
  }));
  return { apiVersion: "karpenter.sh/v1", kind: "NodePool", metadata: { name }, spec: filled };
}

export function nodeClassObject(name: string, spec: NodeClassSpec, defaults: NodeClassDefaults): KubernetesObject {
  const filled = change(spec, (given) => ({
    ...given,
    role: given.role ?? (given.instanceProfile === undefined ? defaults.role : undefined),
    instanceProfile: given.instanceProfile ?? (given.role === undefined ? defaults.instanceProfile : undefined),
    subnetSelectorTerms: given.subnetSelectorTerms ?? defaults.subnetSelectorTerms,
    securityGroupSelectorTerms: given.securityGroupSelectorTerms ?? defaults.securityGroupSelectorTerms,
    tags: mergeTags(defaults.tags, given.tags),
  }));
  return { apiVersion: `${NODE_CLASS_GROUP}/v1`, kind: NODE_CLASS_KIND, metadata: { name }, spec: filled };
}

/** Rewrites a map or list unless it is absent or a token, and drops the keys that end up with no value. */
function change<Value extends object | undefined>(value: Value, rewrite: (value: NonNullable<Value>) => Value): Value {
  if (value === undefined || isToken(value)) return value;
  const changed = rewrite(value);
  if (changed === undefined || Array.isArray(changed)) return changed;
  return Object.fromEntries(Object.entries(changed).filter(([, item]) => item !== undefined)) as Value;
}

type Taints = NodePoolSpec["template"]["spec"]["taints"];

/** To Kubernetes an empty taint value is the same as none, but the CRD refuses it. */
function withoutEmptyValues(taints: Taints): Taints {
  return change(taints, (all) =>
    all.map((one) => change(one, (given) => ({ ...given, value: given.value || undefined }))),
  );
}

/** The server takes no fractions, and Helm would print a large number with an exponent. */
export function asIntOrString(amount: string | number): string | number {
  return isToken(amount) || (Number.isInteger(amount) && Number(amount) < 1e6) ? amount : String(amount);
}

/** A map that is a token cannot be merged at synth: the class's own tags then stand alone. */
function mergeTags(shared: NodeClassDefaults["tags"] = {}, own: NodeClassSpec["tags"]): NodeClassSpec["tags"] {
  if (isToken(own) || isToken(shared)) return own ?? shared;
  return unlessEmpty({
    ...Object.fromEntries(Object.entries(shared).filter(([key]) => !isRestrictedTag(key))),
    ...own,
  });
}
