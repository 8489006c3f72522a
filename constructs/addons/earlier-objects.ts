// What is on a cluster before its releases and manifests, as far as synth can tell.
import { deliveryOf } from "./delivery";
import { planAddon, stepsTo, type ChosenAddon, type KnownCluster } from "./plan";
import { valueAt } from "../core/maps";
import { quote } from "../core/wording";
import type { KarpenterSpec } from "../karpenter/schema";
import type { AddonSetSubject } from "./rules/subject";
import type { EarlierObject } from "../kubernetes/order/rules/subject";

const SYSTEM_NAMESPACES = ["default", "kube-system", "kube-public", "kube-node-lease"];
const OWN_ACCOUNT = 'set "serviceAccount: { existing: true }" there';

/** The chart values that list classes by name. */
const CLASSES = [
  {
    at: "storageClasses",
    group: "storage.k8s.io",
    kind: "StorageClass",
    optOut: 'set "storageClass: { create: false }" there',
  },
  { at: "volumeSnapshotClasses", group: "snapshot.storage.k8s.io", kind: "VolumeSnapshotClass" },
];

interface Makers {
  readonly chosen: readonly ChosenAddon[];
  readonly cluster: KnownCluster;
  readonly karpenter?: KarpenterSpec;
}

export function earlierObjects(spec: AddonSetSubject["spec"], { chosen, cluster, karpenter }: Makers): EarlierObject[] {
  if (Object.keys(spec.manifests).length === 0) return [];
  return [
    ...SYSTEM_NAMESPACES.map((name) => namespaceOf(name, "Kubernetes")),
    ...(karpenter ? ofKarpenter(karpenter) : []),
    ...chosen.flatMap((addon) => [...ofAddon(addon, cluster, deliveryOf(addon, spec.delivery) === "helm")]),
    ...Object.entries(spec.workloadRoles).flatMap(([key, { namespace, serviceAccount }]) => {
      if (serviceAccount.existing) return [];
      const maker = `the workload role ${quote(key)}`;
      return [namespaceOf(namespace, maker), accountOf(serviceAccount.name ?? key, namespace, maker)];
    }),
  ];
}

function namespaceOf(name: string, maker: string): EarlierObject {
  return { group: "", kind: "Namespace", name, maker };
}

function accountOf(name: string, namespace: string, maker: string): EarlierObject {
  return { group: "", kind: "ServiceAccount", name, namespace, maker, optOut: OWN_ACCOUNT };
}

function ofKarpenter({ namespace, nodePools, nodeClasses }: KarpenterSpec): EarlierObject[] {
  const maker = 'the cluster\'s "karpenter"';
  return [
    namespaceOf(namespace, maker),
    ...Object.keys(nodePools).map((name) => ({ group: "karpenter.sh", kind: "NodePool", name, maker })),
    ...Object.keys(nodeClasses).map((name) => ({ group: "karpenter.k8s.aws", kind: "EC2NodeClass", name, maker })),
  ];
}

function* ofAddon(addon: ChosenAddon, cluster: KnownCluster, isByHelm: boolean): Iterable<EarlierObject> {
  const { definition } = addon;
  const maker = `the add-on ${definition.name}`;
  const { namespace, values } = planAddon(addon, cluster);
  // Argo CD makes a namespace in its own time, which may be later.
  if (isByHelm) yield namespaceOf(namespace, maker);

  const account = definition.serviceAccount && valueAt(values, stepsTo(definition.serviceAccount.at));
  const name = valueAt(account, ["name"]);
  if (valueAt(account, ["create"]) === true && typeof name === "string" && !values.namespaceOverride) {
    yield accountOf(name, namespace, maker);
  }
  for (const { at, ...type } of CLASSES) {
    for (const entry of [values[at]].flat()) {
      const className = valueAt(entry, ["name"]);
      if (typeof className === "string") yield { ...type, name: className, maker };
    }
  }
}
