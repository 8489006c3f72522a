// What EKS puts on a new cluster, and which of AWS's volume drivers run there.
import { valueAt, type Issue } from "../../../core";
import type { BuiltIn } from "../../../kubernetes/cluster";
import { Inventory } from "../../../kubernetes/objects/inventory";
import { STORAGE_CLASS } from "../../../kubernetes/objects/kinds";
import { AUTO_MODE_EBS } from "../../names";
import { listedAddons } from "../addons/schema";
import { isAutoModeOnly } from "../facts";
import type { NewClusterSpec } from "../schema";

const ADDONS_WITHOUT_OBJECTS =
  /^(vpc-cni|kube-proxy|coredns|eks-pod-identity-agent|metrics-server|aws-(ebs|efs|fsx|mountpoint-s3)-csi-driver)$/;
const OWN_GROUPS = /(^|\.)(k8s\.aws|amazonaws\.com)\/(?!EC2NodeClass)/;
/** By provisioner, the add-on that has the driver. Kubernetes hands the old in-tree one's volumes to the EBS driver. */
const DRIVERS: ReadonlyMap<string, string> = new Map([
  ["kubernetes.io/aws-ebs", "aws-ebs-csi-driver"],
  ["ebs.csi.aws.com", "aws-ebs-csi-driver"],
  ["efs.csi.aws.com", "aws-efs-csi-driver"],
  ["fsx.csi.aws.com", "aws-fsx-csi-driver"],
]);

export function eksBuiltIn(spec: NewClusterSpec): BuiltIn {
  const addons = listedAddons(spec.eksAddons).map(([name]) => name);
  const hasEbsClass = Boolean(valueAt(spec.eksAddons, ["aws-ebs-csi-driver", "configuration", "defaultStorageClass"]));
  const bringsAny = addons.some((name) => !ADDONS_WITHOUT_OBJECTS.test(name));
  return {
    mayHave: (type, name) =>
      bringsAny ||
      (OWN_GROUPS.test(type) && (Boolean(spec.autoMode) || !type.startsWith("elbv2."))) ||
      (Boolean(spec.autoMode) && type.startsWith("karpenter.sh/")) ||
      (type === STORAGE_CLASS && hasEbsClass) ||
      (type === "/ServiceAccount" && /^(aws-node|coredns|kube-proxy|(ebs|efs|fsx|s3)-csi-.*)$/.test(name ?? "")) ||
      (type === "/Namespace" && /^(amazon|aws)-/.test(name ?? "")),
    // Since 1.30 it is not the default one.
    storageClasses: [
      {
        apiVersion: "storage.k8s.io/v1",
        kind: "StorageClass",
        metadata: { name: "gp2" },
        provisioner: "kubernetes.io/aws-ebs",
        volumeBindingMode: "WaitForFirstConsumer",
      },
    ],
    storageFix: spec.autoMode
      ? `Auto Mode makes none: add one with the provisioner ${AUTO_MODE_EBS} under "manifests".`
      : 'Add "aws-ebs-csi-driver: {}" under "addons", which brings the default class "gp3".',
    lacksDriver: (provisioner, inventory) => lacksDriver(provisioner, spec, inventory),
  };
}

function lacksDriver(provisioner: string, spec: NewClusterSpec, inventory: Inventory): Issue | undefined {
  const uses = `Its class uses the provisioner ${provisioner}`;
  if (provisioner === AUTO_MODE_EBS && !spec.autoMode)
    return {
      message: `${uses}, which only Auto Mode has.`,
      fix: 'Use ebs.csi.aws.com, with the add-on "aws-ebs-csi-driver".',
    };
  if (/gce-pd$|\.gke\.io$/.test(provisioner))
    return { message: `${uses}, which is Google Cloud's.`, fix: "Give this cluster a class of its own." };
  const addon = DRIVERS.get(provisioner);
  if (addon === undefined) return undefined;
  const { platform, installed, hasOwnCode } = inventory.cluster;
  const isEbs = addon.includes("ebs");
  if (isEbs && isAutoModeOnly(spec) && !hasOwnCode && !installed.some(({ section }) => section === "karpenter"))
    return { message: `${uses}, whose volumes Auto Mode's nodes cannot attach.`, fix: `Use ${AUTO_MODE_EBS}.` };
  const isInstalled =
    [platform, ...installed].some(({ software = [] }) => software.some((name) => name.includes(addon))) ||
    inventory.ofType(CSI_DRIVER).some(({ name }) => DRIVERS.get(name) === addon);
  if (isInstalled || inventory.mayAlsoHave(CSI_DRIVER)) return undefined;
  return {
    message: `${uses}, and nothing installs that driver.`,
    fix: `Add "${addon}: {}" under "${isEbs ? "addons" : "eksAddons"}".`,
  };
}

const CSI_DRIVER = "storage.k8s.io/CSIDriver";
