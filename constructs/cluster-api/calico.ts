import { mergeValues, type AnyMap } from "../core/maps";
import { compareVersions } from "../core/versions";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import type { Installation } from "./installation";
import type { ClusterTemplate } from "./template";

const REPOSITORY = "https://docs.tigera.io/calico/charts";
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
  const release = { namespace: "tigera-operator", repository: REPOSITORY, version: `v${version}`, wait: false };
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
