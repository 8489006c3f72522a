import * as z from "zod";
import { actions } from "../../../aws/deploy-permissions";
import { keyArn, type PolicyStatement } from "../../../aws/fields";
import { keyOutside } from "../../../aws/names";
import type { Rule } from "../../../core";
import { objectName } from "../../../kubernetes/fields";
import { selectorOf, shortName } from "../../../kubernetes/helm/chart";
import { SERVICE_MONITOR } from "../../../kubernetes/installable";
import { CRITICAL_ADDONS } from "../../../kubernetes/scheduling/placement";
import {
  defineAddon,
  requesting,
  type AddonCluster,
  type AddonRuleSubject,
  type AddonWorkload,
} from "../../definition";
import { snapshotController } from "../snapshot-controller";

const volumeKeyElsewhere: Rule<AddonRuleSubject> = {
  name: "addons/key-in-another-region",
  severity: "error",
  summary: "The key for EBS volumes is not in the cluster's region.",
  check: ({ cluster, options }) => keyOutside(cluster.region, options.kmsKeyArn, ["kmsKeyArn"]),
};

const NAME = "aws-ebs-csi-driver";
const CONTROL_PLANE = "node-role.kubernetes.io/control-plane";
const ANY_CLUSTER_TAG = "ebs.csi.aws.com/cluster";
const CLUSTER_TAG = "ebs.csi.aws.com/cluster-name";
const MIGRATED_TAG = "kubernetes.io/created-for/pvc/name";

const SIDECARS = {
  provisioner: "csi-components/csi-provisioner",
  attacher: "csi-components/csi-attacher",
  snapshotter: "csi-components/csi-snapshotter",
  livenessProbe: "csi-components/livenessprobe",
  resizer: "csi-components/csi-resizer",
  nodeDriverRegistrar: "csi-components/csi-node-driver-registrar",
  volumemodifier: "ebs-csi-driver/volume-modifier-for-k8s",
};

// The chart's own, repeated because a list of ours would replace them.
const TOLERATIONS = [
  { key: "CriticalAddonsOnly", operator: "Exists" },
  { effect: "NoExecute", operator: "Exists", tolerationSeconds: 300 },
];

export const awsEbsCsiDriver = defineAddon({
  name: NAME,
  summary: "Provides EBS volumes, with an encrypted gp3 StorageClass as the default.",
  chart: { repository: `https://kubernetes-sigs.github.io/${NAME}`, name: NAME, version: "2.64.0" },
  versions: ">=2.58.0 <3",
  namespace: "kube-system",
  notOnFargate: "cannot mount EBS volumes",
  builtIntoAutoMode: "has its own EBS driver, ebs.csi.eks.amazonaws.com, and its nodes do not run this one",
  options: {
    /** The StorageClass for encrypted gp3 volumes. */
    storageClass: z
      .strictObject({
        /** Whether to make it. @default true */
        create: z.boolean().default(true),
        /** Its name. @default "gp3" */
        name: objectName.default("gp3"),
        /** Whether claims that name no class get this one. @default true */
        default: z.boolean().default(true),
        /** What becomes of a volume when its claim is deleted. It cannot change later. @default "Delete" */
        reclaimPolicy: z.enum(["Delete", "Retain"]).default("Delete"),
      })
      .prefault({}),
    /** A customer key for the class's volumes, which the driver's role may then use. Defaults to the account's EBS key. */
    kmsKeyArn: keyArn.optional(),
    /** Whether to add the snapshot CRDs, their controller and a default VolumeSnapshotClass. @default false */
    snapshots: z.boolean().default(false),
    /** Whose volumes the role may manage. Defaults to `cluster`, or to `account` on an existing cluster, whose volumes may lack the cluster's tag. */
    volumeScope: z.enum(["cluster", "account"]).optional(),
  },
  runsOn: "aws",
  usesInstanceProfile: true,
  serviceAccount: { name: "ebs-csi-controller-sa", at: "controller.serviceAccount" },
  pods: [
    {
      at: "controller",
      sidecarsAt: ["provisioner", "attacher", "resizer"].map((name) => `sidecars.${name}.resources`),
      defaults: {
        replicaCount: 2,
        tolerations: [CRITICAL_ADDONS, { operator: "Exists", effect: "NoExecute" }],
        ...requesting("10m", "40Mi"),
      },
    },
  ],
  images: [
    { name: `public.ecr.aws/ebs-csi-driver/${NAME}`, at: "image.repository" },
    ...Object.entries(SIDECARS).map(([key, path]) => ({
      name: `public.ecr.aws/${path}`,
      at: `sidecars.${key}.image.repository`,
    })),
  ],
  requires: ({ snapshots }) => (snapshots ? [snapshotController] : []),
  objectLists: [
    {
      at: "storageClasses",
      group: "storage.k8s.io",
      kind: "StorageClass",
      optOut: 'set "storageClass: { create: false }" there',
    },
    { at: "volumeSnapshotClasses", group: "snapshot.storage.k8s.io", kind: "VolumeSnapshotClass" },
  ],
  rules: [volumeKeyElsewhere],
  apiNeeds: [
    { ...SERVICE_MONITOR, when: ["controller.enableMetrics"], isOptional: true },
    { ...SERVICE_MONITOR, when: ["node.enableMetrics"], isOptional: true },
  ],
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  values: ({ cluster, options: { storageClass, kmsKeyArn, snapshots } }) => ({
    controller:
      cluster.platform === "eks"
        ? { region: cluster.region, k8sTagClusterId: cluster.name, tolerations: TOLERATIONS }
        : {
            nodeSelector: { [CONTROL_PLANE]: "" },
            tolerations: [...TOLERATIONS, { key: CONTROL_PLANE, operator: "Exists", effect: "NoSchedule" }],
          },
    ...(storageClass.create && {
      storageClasses: [
        {
          name: storageClass.name,
          annotations: { "storageclass.kubernetes.io/is-default-class": String(storageClass.default) },
          // Binding at once would put a volume in a zone where its pod may not fit.
          volumeBindingMode: "WaitForFirstConsumer",
          allowVolumeExpansion: true,
          reclaimPolicy: storageClass.reclaimPolicy,
          parameters: { type: "gp3", encrypted: "true", ...(kmsKeyArn && { kmsKeyId: kmsKeyArn }) },
        },
      ],
    }),
    ...(snapshots && {
      sidecars: { snapshotter: { forceEnable: true } },
      volumeSnapshotClasses: [
        {
          name: "ebs",
          annotations: { "snapshot.storage.kubernetes.io/is-default-class": "true" },
          deletionPolicy: "Delete",
        },
      ],
    }),
  }),
  clusterNameAt: ({ cluster, options }) =>
    ownsVolumes(cluster, options.volumeScope) ? "controller.k8sTagClusterId" : undefined,
  statements: ({ cluster, options: { kmsKeyArn, volumeScope } }) => [
    ...(ownsVolumes(cluster, volumeScope) ? ownVolumes(cluster) : anyClusterVolumes(cluster)),
    ...(kmsKeyArn ? keyUse(kmsKeyArn) : []),
  ],
  scrapeValues: () => ({ controller: { enableMetrics: true } }),
  workloads: (context) => {
    const workload = (kind: AddonWorkload["kind"], name: string): AddonWorkload => ({
      kind,
      name,
      selector: { app: name, ...selectorOf(context, shortName(context, NAME)) },
    });
    return [
      workload("Deployment", "ebs-csi-controller"),
      workload("DaemonSet", "ebs-csi-node"),
      { ...workload("DaemonSet", "ebs-csi-node"), name: "ebs-csi-node-windows" },
    ];
  },
});

/** Whether the role is limited to the volumes that carry this cluster's tag. */
function ownsVolumes({ existing }: AddonCluster, volumeScope?: string): boolean {
  return volumeScope === undefined ? !existing : volumeScope === "cluster";
}

const ATTACH = actions("ec2", "AttachVolume DetachVolume");
const MANAGE = [...ATTACH, ...actions("ec2", "DeleteVolume ModifyVolume")];

function ec2(partition: string, ...paths: string[]): string[] {
  return paths.map((path) => `arn:${partition}:ec2:*:*:${path}`);
}

function ownVolumes({ name, partition }: AddonCluster): PolicyStatement[] {
  // Managed groups set the first tag and Karpenter the second; the third is for nodes that neither made.
  const nodeTags = [
    { "eks:cluster-name": name },
    { [`kubernetes.io/cluster/${name}`]: "owned" },
    { [CLUSTER_TAG]: name },
  ];
  return [
    ...taggedVolumes(partition, CLUSTER_TAG, name),
    ...nodeTags.flatMap(Object.entries).map(([key, value]: [string, string], index) => ({
      sid: `AttachToOwnNodes${index + 1}`,
      actions: ATTACH,
      resources: ec2(partition, "instance/*"),
      conditions: { StringEquals: { [`ec2:ResourceTag/${key}`]: value } },
    })),
  ];
}

function anyClusterVolumes({ partition }: AddonCluster): PolicyStatement[] {
  const migrated = { StringLike: { [`ec2:ResourceTag/${MIGRATED_TAG}`]: "*" } };
  return [
    ...taggedVolumes(partition, ANY_CLUSTER_TAG, "true"),
    { sid: "AttachToNodes", actions: ATTACH, resources: ec2(partition, "instance/*") },
    { sid: "ManageInTreeVolumes", actions: MANAGE, resources: ec2(partition, "volume/*"), conditions: migrated },
    {
      sid: "CopyInTreeVolumes",
      actions: ["ec2:CopyVolumes"],
      resources: ec2(partition, "volume/vol-*"),
      conditions: migrated,
    },
  ];
}

function taggedVolumes(partition: string, tag: string, value: string): PolicyStatement[] {
  const claimed = { StringEquals: { [`aws:RequestTag/${tag}`]: value } };
  const owned = { StringEquals: { [`ec2:ResourceTag/${tag}`]: value } };
  const [volumes, snapshots] = [ec2(partition, "volume/*"), ec2(partition, "snapshot/*")];
  return [
    {
      sid: "Discover",
      actions: actions(
        "ec2",
        `DescribeAvailabilityZones DescribeInstances DescribeInstanceTypes DescribeSnapshots DescribeVolumes
         DescribeVolumesModifications DescribeVolumeStatus`,
      ),
      resources: ["*"],
    },
    {
      sid: "CreateVolumes",
      actions: actions("ec2", "CopyVolumes CreateVolume"),
      resources: volumes,
      conditions: claimed,
    },
    { sid: "CreateSnapshots", actions: ["ec2:CreateSnapshot"], resources: snapshots, conditions: claimed },
    { sid: "ManageVolumes", actions: [...MANAGE, "ec2:CreateSnapshot"], resources: volumes, conditions: owned },
    { sid: "CopyVolumes", actions: ["ec2:CopyVolumes"], resources: ec2(partition, "volume/vol-*"), conditions: owned },
    {
      sid: "ManageSnapshots",
      actions: actions("ec2", "CreateVolume DeleteSnapshot EnableFastSnapshotRestores LockSnapshot"),
      resources: snapshots,
      conditions: owned,
    },
    {
      sid: "TagNew",
      actions: ["ec2:CreateTags"],
      resources: [...volumes, ...snapshots],
      conditions: { StringEquals: { "ec2:CreateAction": ["CopyVolumes", "CreateSnapshot", "CreateVolume"] } },
    },
    {
      sid: "RetagButKeepOwner",
      actions: actions("ec2", "CreateTags DeleteTags"),
      resources: volumes,
      conditions: {
        ...owned,
        Null: { "aws:TagKeys": "false" },
        "ForAllValues:StringNotEquals": { "aws:TagKeys": [ANY_CLUSTER_TAG, CLUSTER_TAG, MIGRATED_TAG] },
      },
    },
  ];
}

function keyUse(key: string): PolicyStatement[] {
  return [
    {
      sid: "UseKey",
      actions: actions("kms", "Decrypt GenerateDataKeyWithoutPlaintext"),
      resources: [key],
    },
    {
      sid: "LetEbsUseKey",
      actions: ["kms:CreateGrant"],
      resources: [key],
      conditions: { Bool: { "kms:GrantIsForAWSResource": "true" } },
    },
  ];
}
