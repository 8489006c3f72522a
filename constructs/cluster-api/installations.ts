// The charts of a new cluster: the cloud controller manager and Calico, which its nodes need, and then its add-ons.
import { ADDON_STAGES, isAddon, resolveAddons } from "../addons/installable";
import { instanceType } from "../aws/instance-types";
import { compareVersions, hasToken, known, mergeValues, type AnyMap } from "../core";
import { ANY_CLUSTER, resolveCluster, type ResolvedCluster } from "../kubernetes/cluster";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import { MIB } from "../kubernetes/quantity";
import { OS } from "../kubernetes/scheduling/labels";
import {
  ABSENT,
  commonLabel,
  markUnknown,
  oneOf,
  UNKNOWN_LABEL,
  type NodeProvider,
} from "../kubernetes/scheduling/nodes";
import { NAME_MARK, MACHINE_POOL_LABEL } from "./names";
import {
  CONTROL_PLANE_ROLE,
  minorOf,
  type ClusterTemplate,
  type ClusterTemplateSpec,
  type MachinePool,
} from "./template";

/** A chart that a workflow installs into the cluster that it made. */
export interface Installation {
  /** The step is `install-` and this. */
  readonly name: string;
  /** The release's name, where it is another. */
  readonly releaseName?: string;
  readonly namespace: string;
  readonly repository: string;
  readonly chart: string;
  readonly version: string;
  readonly values: AnyMap;
  /** Whether to wait for its pods. */
  readonly wait: boolean;
  readonly timeout?: string;
}

const CLOUD_CONTROLLER = "aws-cloud-controller-manager";
const CLOUD_CONTROLLER_IMAGE = "registry.k8s.io/provider-aws/cloud-controller-manager";

/** The newest image that the registry holds for each Kubernetes minor. Any other minor gets its first release. */
const PATCHES: Record<string, number> = { "1.31": 9, "1.32": 8, "1.33": 4, "1.34": 3, "1.35": 2 };

const TOLERATED = [
  "node.cloudprovider.kubernetes.io/uninitialized",
  "node.kubernetes.io/not-ready",
  CONTROL_PLANE_ROLE,
];

export function cloudControllerInstallation(template: ClusterTemplate, images: Mirrors["images"]): Installation {
  const minor = minorOf(template);
  return {
    name: CLOUD_CONTROLLER,
    namespace: "kube-system",
    repository: "https://kubernetes.github.io/cloud-provider-aws",
    chart: CLOUD_CONTROLLER,
    version: "0.0.11",
    wait: false,
    values: mergeValues(
      {
        image: { repository: mirrored(CLOUD_CONTROLLER_IMAGE, images), tag: `v${minor}.${PATCHES[minor] ?? 0}` },
        args: ["--v=2", "--cloud-provider=aws", `--cluster-name=${NAME_MARK}`, "--configure-cloud-routes=false"],
        // It gives nodes their addresses, so it must run before there is a pod network or a ready node.
        hostNetworking: true,
        tolerations: TOLERATED.map((key) => ({ key, operator: "Exists", effect: "NoSchedule" })),
      },
      template.cloudController.values,
    ),
  };
}

const CALICO_REPOSITORY = "https://docs.tigera.io/calico/charts";
/** From this version on, the CRDs are a chart of their own. */
const SEPARATE_CRDS = "3.32";

const port = (description: string, protocol: string, number: number): AnyMap => ({
  description,
  protocol,
  fromPort: number,
  toPort: number,
});

const TYPHA = port("Calico Typha", "tcp", 5473);
const MODES = {
  vxlan: { encapsulation: "VXLAN", bgp: "Disabled", rules: [port("Calico VXLAN", "udp", 4789)] },
  ipip: {
    encapsulation: "IPIP",
    bgp: "Enabled",
    rules: [
      port("Calico BGP", "tcp", 179),
      { description: "Calico IP-in-IP", protocol: "4", fromPort: -1, toPort: 65535 },
    ],
  },
};

/** What the machines must accept from each other. The provider's default lacks both Typha and VXLAN. */
export function calicoIngressRules({ calico }: ClusterTemplate): AnyMap[] {
  return [...MODES[calico.encapsulation].rules, TYPHA];
}

export function calicoInstallations(template: ClusterTemplate, images: Mirrors["images"]): Installation[] {
  const { calico, network, kubernetesVersion } = template;
  const version = calico.version ?? (compareVersions(kubernetesVersion, "1.36") < 0 ? "3.31.7" : "3.32.1");
  const { encapsulation, bgp } = MODES[calico.encapsulation];
  // Its pods cannot be ready before a node is, so the wait for the cluster is the wait for Calico.
  const release = { namespace: "tigera-operator", repository: CALICO_REPOSITORY, version: `v${version}`, wait: false };
  const values = mergeValues(
    {
      installation: {
        cni: { type: "Calico" },
        calicoNetwork: { bgp, ipPools: [{ cidr: network.podCidr, encapsulation, natOutgoing: "Enabled" }] },
      },
      // The flow log service and its web page, which no cluster needs in order to run.
      goldmane: { enabled: false },
      whisker: { enabled: false },
    },
    mirroredImages(images),
    calico.values,
  );
  const crds = { ...release, name: "calico-crds", chart: "crd.projectcalico.org.v1", values: {} };
  return [
    ...(compareVersions(version, SEPARATE_CRDS) >= 0 ? [crds] : []),
    { ...release, name: "calico", chart: "tigera-operator", values },
  ];
}

function mirroredImages(images: Mirrors["images"]): AnyMap {
  const values: AnyMap = {};
  const operator = mirrored("quay.io/tigera/operator", images);
  if (operator !== "quay.io/tigera/operator") {
    const [registry, image] = atFirstSlash(operator);
    values.tigeraOperator = { registry, image };
  }
  const components = mirrored("quay.io/calico", images);
  if (components !== "quay.io/calico") {
    const [registry, imagePath] = atFirstSlash(components);
    values.installation = { registry: `${registry}/`, imagePath: imagePath || undefined };
    values.calicoctl = { image: `${components}/ctl` };
  }
  return values;
}

function atFirstSlash(name: string): [string, string] {
  const [host = "", ...path] = name.split("/");
  return [host, path.join("/")];
}

/** Labels that the kubelet and the cloud controller manager add. */
const AUTOMATIC = /^(?!node-role\.)([^/]+\.)?(kubernetes\.io|k8s\.aws)\//;

/** A cluster of this template, with its add-ons in their order. */
export function resolveTemplate(template: ClusterTemplateSpec, images?: Mirrors["images"]): ResolvedCluster {
  const { region, kubernetesVersion, controlPlane, machinePools } = template;
  const tainted = {
    labels: { [CONTROL_PLANE_ROLE]: "" },
    taints: [{ key: CONTROL_PLANE_ROLE, effect: "NoSchedule" as const }],
  };
  const nodes = [
    // An add-on goes there only where it asks to.
    { ...machinesProvider("control plane", "machines", { ...controlPlane, ...tainted }), isSpeculative: true },
    ...Object.entries(machinePools).map(([name, pool]) =>
      machinesProvider("machine pool", name, { ...pool, labels: { ...pool.labels, [MACHINE_POOL_LABEL]: name } }),
    ),
  ];
  const platform = {
    ...ANY_CLUSTER,
    kind: "aws",
    name: NAME_MARK,
    kubernetesVersion,
    existing: false,
    nodes: () => nodes,
  };
  const installables = resolveAddons(template.addons, platform, {
    cluster: { region, isMonitored: false },
    mirrors: { images },
  });
  return resolveCluster({ platform, installables, stages: ADDON_STAGES });
}

/** kubeadm reserves nothing for the kubelet. */
function machinesProvider(
  kind: string,
  name: string,
  pool: Pick<MachinePool, "instanceType" | "replicas" | "labels" | "taints">,
): NodeProvider {
  const { labels, taints, replicas } = pool;
  const type = instanceType(pool.instanceType);
  const basics = { kind, name, taints, capacityTypes: ["on-demand"], minNodes: known(replicas), needsAutoscaler: true };
  if (type === undefined || hasToken([labels, taints])) return markUnknown(basics);
  const capacity = { cpu: type.cpu * 1000, memory: type.memoryMiB * MIB, pods: 110 };
  const own = new Map(Object.entries({ ...labels, [OS]: "linux" }).map(([key, value]) => [key, oneOf(value)]));
  return {
    ...basics,
    machines: [{ ...type, capacity, allocatable: capacity }],
    label: (key) => own.get(key) ?? commonLabel(key) ?? (AUTOMATIC.test(key) ? UNKNOWN_LABEL : ABSENT),
    otherMachines: ({ requests }) =>
      Object.keys(requests).every((one) => one in capacity) ? undefined : "may offer what the pod requests",
  };
}

/** The CSI driver with what it needs, which others' volumes wait for, and then the rest. */
export function addonInstallations(
  template: ClusterTemplateSpec,
  images: Mirrors["images"],
): { storage: Installation[]; others: Installation[] } {
  const addons = resolveTemplate(template, images)
    .order.phases.flatMap(({ steps }) => steps)
    .filter(isAddon);
  const forStorage = addons.flatMap(({ definition, requires }) =>
    definition.usesInstanceProfile ? [definition.name, ...requires] : [],
  );
  const all = addons.map(
    ({ definition: { name }, settings: { timeout }, plan: { chart, releaseName, namespace }, values }) => ({
      ...{ name, releaseName, namespace, values, timeout, wait: true },
      ...{ repository: chart.repository, chart: chart.name, version: chart.version },
    }),
  );
  return {
    storage: all.filter(({ name }) => forStorage.includes(name)),
    others: all.filter(({ name }) => !forStorage.includes(name)),
  };
}
