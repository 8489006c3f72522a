import * as z from "zod";
import { actions } from "../../../aws/deploy-permissions";
import { keyArn, region, type PolicyStatement } from "../../../aws/fields";
import { AUTO_MODE_EBS } from "../../../aws/names";
import { compareVersions, isToken, known, text, valueAt, type AnyMap, type Rule } from "../../../core";
import { soleDeployment } from "../../../kubernetes/helm/chart";
import { SERVICE_MONITOR } from "../../../kubernetes/installable";
import { KUBECTL_IMAGE } from "../../../kubernetes/teardown/guard";
import { defineAddon, forVersion, type AddonCluster, type AddonContext, type AddonRuleSubject } from "../../definition";
import { snapshotController } from "../snapshot-controller";

const noBackupLocation: Rule<AddonRuleSubject> = {
  name: "addons/no-backup-location",
  severity: "error",
  summary: "Velero has neither a bucket nor a backup location in its values.",
  *check({ options, overrides, cluster }) {
    const isGiven = valueAt(overrides, ["configuration", "backupStorageLocation"]) !== undefined;
    if (options.bucket !== undefined || isGiven || overrides.backupsEnabled === false) return;
    yield {
      path: [],
      message: "The chart's default backup location names no provider and no bucket, so its install would fail.",
      fix: `${cluster.platform === "eks" ? 'Give an S3 "bucket", or set' : "Set"} values.configuration.backupStorageLocation, and your provider's plugin in values.initContainers.`,
    };
  },
};

const noKubectlImage: Rule<AddonRuleSubject> = {
  name: "addons/no-kubectl-image",
  severity: "error",
  summary: "An older Velero chart asks for a kubectl image of the cluster's version, and there is none from 1.34 on.",
  *check({ version, overrides, cluster }) {
    if (compareVersions(version, OFFICIAL_KUBECTL_SINCE) >= 0 || overrides.upgradeCRDs === false) return;
    if (valueAt(overrides, ["kubectl", "image"]) !== undefined) return;
    if (compareVersions(known(cluster.kubernetesVersion) ?? "0", "1.34") < 0) return;
    yield {
      path: ["version"],
      message: `This chart's CRD Job needs Bitnami's kubectl ${cluster.kubernetesVersion}, which was never published, so the install would time out.`,
      fix: `Use ${OFFICIAL_KUBECTL_SINCE} or later, or name an image with kubectl and a shell in values.kubectl.image.`,
    };
  },
};

const skipsAutoModeVolumes: Rule<AddonRuleSubject<Options>> = {
  name: "addons/auto-mode-volumes-skipped",
  severity: "warning",
  summary: "Velero would back up none of Auto Mode's volumes.",
  *check({ options, cluster, overrides }) {
    if (!(cluster.autoMode || cluster.existingAutoMode) || !takesSnapshots(options)) return;
    const given = (...path: string[]): unknown => valueAt(overrides, ["configuration", ...path]);
    if (given("defaultVolumesToFsBackup")) return;
    if (usesCsi(options, cluster) && !overrides.extraObjects && given("features") === undefined) return;
    if (isToken(given("features")) || String(given("features")).includes("EnableCSI")) return;
    yield {
      path: [],
      message: `Velero's AWS plugin skips the volumes of ${AUTO_MODE_EBS}, so backups would lack them.`,
      fix: 'Set values.configuration.features to "EnableCSI", with the snapshot controller and a VolumeSnapshotClass for each EBS driver.',
    };
  },
};

type Options = { readonly bucket?: string; readonly snapshots: boolean };

function takesSnapshots({ bucket, snapshots }: Options): boolean {
  return bucket !== undefined && snapshots;
}

/** CSI snapshots are the only ones for Auto Mode's volumes. They would take over another driver's too, which may have no class. */
function usesCsi(options: Options, { autoMode, addons, eksAddons = [] }: AddonCluster): boolean {
  return autoMode === true && takesSnapshots(options) && ![...addons, ...eksAddons].includes("aws-ebs-csi-driver");
}

const NAME = "velero";

const AWS_PLUGIN = "docker.io/velero/velero-plugin-for-aws";
/** By the chart's version. Each minor version of the plugin goes with one of Velero, as the plugin's README lists them. */
const PLUGIN_TAGS = [
  ["0", "v1.11.1"],
  ["9", "v1.12.2"],
  ["11", "v1.13.2"],
  ["12", "v1.14.0"],
] as const;
/** Older charts copy a shell from their kubectl image, which the official one lacks. */
const OFFICIAL_KUBECTL_SINCE = "12.0.0";
const SNAPSHOT_CLASS = {
  apiVersion: "snapshot.storage.k8s.io/v1",
  kind: "VolumeSnapshotClass",
  metadata: { name: "velero-auto-mode", labels: { "velero.io/csi-volumesnapshot-class": "true" } },
  driver: AUTO_MODE_EBS,
  // A snapshot must outlast its namespace. Velero deletes it with its backup.
  deletionPolicy: "Retain",
};
/** Velero puts it on every snapshot, and a restored volume inherits it. */
const BACKUP_TAG = "velero.io/backup";

export const velero = defineAddon({
  name: NAME,
  summary: "Backs up a cluster's objects to a bucket, and its EBS volumes as snapshots.",
  chart: { repository: "https://vmware-tanzu.github.io/helm-charts", name: NAME, version: "12.1.0" },
  versions: ">=8.0.0 <13",
  namespace: NAME,
  options: {
    /** The name of the S3 bucket for backups, which must exist. For another store, set `values.configuration` instead. */
    bucket: text(
      /^[a-z0-9][a-z0-9.-]{1,61}[a-z0-9]$/,
      "a bucket's name",
      'Write only the name, with no "s3://" and no ARN.',
    ).optional(),
    /** The folder in the bucket, outside which its role has no access. Defaults to the cluster's name. */
    prefix: text(
      /^[\w.-]+(\/[\w.-]+)*$/,
      "a folder in a bucket",
      'Use letters, digits and "_.-", with "/" only between folders.',
    ).optional(),
    /** The bucket's region. Defaults to the cluster's. */
    bucketRegion: region.optional(),
    /** The customer key that the bucket is encrypted with, which the role may then use through S3. */
    kmsKeyArn: keyArn.optional(),
    /** Whether it takes snapshots of EBS volumes. @default true */
    snapshots: z.boolean().default(true),
    /** Whose volumes it may snapshot and restore. Defaults to `cluster`, or to `account` on an existing cluster, whose volumes may lack the cluster's tag. */
    volumeScope: z.enum(["cluster", "account"]).optional(),
  },
  serviceAccount: { name: "velero-server", at: "serviceAccount.server" },
  images: [{ name: "docker.io/velero/velero", at: "image.repository" }],
  apiGroups: ["velero.io"],
  apiNeeds: [{ ...SERVICE_MONITOR, when: ["metrics.serviceMonitor.enabled"], isOptional: true }],
  rules: [noBackupLocation, noKubectlImage, skipsAutoModeVolumes],
  requires: (options, cluster) =>
    usesCsi(options, cluster) && !cluster.eksAddons?.includes(snapshotController.name) ? [snapshotController] : [],
  // The chart's own Job upgrades them.
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  values: (context) => {
    const { cluster, options, version, mirrored } = context;
    const { bucket, prefix = cluster.name, bucketRegion, snapshots } = options;
    if (bucket === undefined) return kubectlValues(context);
    const location = { name: "default", provider: "aws" };
    return {
      ...kubectlValues(context),
      ...(usesCsi(options, cluster) && { extraObjects: [SNAPSHOT_CLASS] }),
      initContainers: [
        {
          name: "velero-plugin-for-aws",
          image: mirrored(`${AWS_PLUGIN}:${forVersion(version, PLUGIN_TAGS)}`),
          volumeMounts: [{ name: "plugins", mountPath: "/target" }],
        },
      ],
      // An empty credentials file would stand before the role.
      credentials: { useSecret: false },
      snapshotsEnabled: snapshots,
      configuration: {
        ...(usesCsi(options, cluster) && { features: "EnableCSI" }),
        backupStorageLocation: [
          { ...location, default: true, bucket, prefix, config: { region: bucketRegion ?? cluster.region } },
        ],
        volumeSnapshotLocation: snapshots ? [{ ...location, config: { region: cluster.region } }] : [],
      },
    };
  },
  scrapeValues: () => ({ metrics: { serviceMonitor: { enabled: true } } }),
  statements: ({ cluster, options }) => {
    const {
      bucket,
      prefix = cluster.name,
      kmsKeyArn,
      snapshots,
      volumeScope = cluster.existing ? "account" : "cluster",
    } = options;
    if (bucket === undefined) return [];
    const arn = `arn:${cluster.partition}:s3:::${bucket}`;
    const throughS3 = { StringLike: { "kms:ViaService": "s3.*" } };
    return [
      {
        sid: "KeepBackups",
        actions: actions(
          "s3",
          "AbortMultipartUpload DeleteObject GetObject ListMultipartUploadParts PutObject PutObjectTagging",
        ),
        resources: [`${arn}/${prefix}/*`],
      },
      { sid: "ListBackups", actions: ["s3:ListBucket"], resources: [arn] },
      ...(kmsKeyArn
        ? [
            {
              sid: "UseKey",
              actions: actions("kms", "Decrypt GenerateDataKey"),
              resources: [kmsKeyArn],
              conditions: throughS3,
            },
          ]
        : []),
      ...(snapshots ? volumeSnapshots(cluster, volumeScope) : []),
    ];
  },
  workloads: (context) => [{ ...soleDeployment(context, NAME), name: NAME }],
});

function kubectlValues({ version, mirrored }: AddonContext<Options>): AnyMap {
  // Bitnami has moved its images, and some older charts still name the first place.
  if (compareVersions(version, OFFICIAL_KUBECTL_SINCE) < 0)
    return { kubectl: { image: { repository: mirrored("docker.io/bitnamilegacy/kubectl") } } };
  const repository = mirrored(KUBECTL_IMAGE);
  return repository === KUBECTL_IMAGE ? {} : { kubectl: { image: { repository } } };
}

// Upstream's policy allows these on every volume and snapshot. A snapshot gets its volume's tags, and so its cluster's.
function volumeSnapshots({ name, partition }: AddonCluster, scope: string): PolicyStatement[] {
  const [volumes, snapshots] = [`arn:${partition}:ec2:*:*:volume/*`, `arn:${partition}:ec2:*:*:snapshot/*`];
  const ofCluster =
    scope === "cluster" ? { StringEquals: { [`aws:ResourceTag/kubernetes.io/cluster/${name}`]: "owned" } } : undefined;
  const forBackup = { Null: { [`aws:RequestTag/${BACKUP_TAG}`]: "false" } };
  return [
    { sid: "Discover", actions: actions("ec2", "DescribeSnapshots DescribeVolumes"), resources: ["*"] },
    { sid: "SnapshotVolumes", actions: ["ec2:CreateSnapshot"], resources: [volumes], conditions: ofCluster },
    { sid: "CreateSnapshots", actions: ["ec2:CreateSnapshot"], resources: [snapshots], conditions: forBackup },
    { sid: "RestoreVolumes", actions: ["ec2:CreateVolume"], resources: [volumes], conditions: forBackup },
    {
      sid: "UseOwnSnapshots",
      actions: actions("ec2", "CreateVolume DeleteSnapshot"),
      resources: [snapshots],
      conditions: { ...ofCluster, Null: { [`aws:ResourceTag/${BACKUP_TAG}`]: "false" } },
    },
    {
      sid: "TagNew",
      actions: ["ec2:CreateTags"],
      resources: [volumes, snapshots],
      conditions: { StringEquals: { "ec2:CreateAction": ["CreateSnapshot", "CreateVolume"] } },
    },
  ];
}
