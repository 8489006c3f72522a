import type { ContainerNodePoolNodeConfig } from "@cdktf/provider-google/lib/container-node-pool";
import { Fn } from "cdktf";
import { unlessEmpty } from "../../core/maps";
import { isToken } from "../../core/tokens";
import type { NodePoolSpec } from "./node-pool";
import { SSH_KEY_LABEL } from "./ssh-key";
import type { NodeDefaults } from "./cluster-ref.construct";

const EFFECTS = { NoSchedule: "NO_SCHEDULE", PreferNoSchedule: "PREFER_NO_SCHEDULE", NoExecute: "NO_EXECUTE" } as const;

type BaseConfig = Pick<
  ContainerNodePoolNodeConfig,
  | "serviceAccount"
  | "oauthScopes"
  | "metadata"
  | "shieldedInstanceConfig"
  | "workloadMetadataConfig"
  | "bootDiskKmsKey"
  | "tags"
>;

/** What every node of a cluster has, the temporary default pool's too: organization policies judge those as well. */
export function baseNodeConfig(defaults: NodeDefaults | undefined): BaseConfig {
  return {
    serviceAccount: defaults?.serviceAccount,
    // IAM alone limits the account. A narrower scope could only be widened by replacing the pool.
    oauthScopes: ["https://www.googleapis.com/auth/cloud-platform"],
    // GKE adds this key by itself, and metadata that lacked it would replace the pool in every plan.
    metadata: { "disable-legacy-endpoints": "true" },
    shieldedInstanceConfig: { enableSecureBoot: true, enableIntegrityMonitoring: true },
    // A cluster that Keelson did not make may lack Workload Identity. Where it has it, GKE picks this mode by itself.
    workloadMetadataConfig: defaults && { mode: "GKE_METADATA" },
    bootDiskKmsKey: defaults?.diskKey,
    tags: defaults && [defaults.networkTag],
  };
}

export function nodeConfig(
  pool: NodePoolSpec & { name: string },
  defaults: NodeDefaults | undefined,
): ContainerNodePoolNodeConfig {
  const base = baseNodeConfig(defaults);
  const { gpu, sshKey, secureBoot = !(gpu && pool.imageType === "UBUNTU_CONTAINERD") } = pool;
  return {
    ...base,
    serviceAccount: pool.serviceAccount ?? base.serviceAccount,
    machineType: pool.machineType,
    imageType: pool.imageType,
    diskSizeGb: pool.disk.sizeGb,
    diskType: pool.disk.type,
    spot: pool.spot,
    guestAccelerator: gpu && [
      { type: gpu.type, count: gpu.count, gpuDriverInstallationConfig: { gpuDriverVersion: gpu.driver } },
    ],
    shieldedInstanceConfig: { ...base.shieldedInstanceConfig, enableSecureBoot: secureBoot },
    metadata: { ...base.metadata, ...(sshKey && { "ssh-keys": `${sshKey.user}:${trimmed(sshKey.publicKey)}` }) },
    // The provider cannot take a pool's last label away, so a pool is never without one.
    labels: unlessEmpty(pool.nodeLabels) ?? { "node-pool": pool.name },
    resourceLabels: unlessEmpty({ ...pool.vmLabels, ...(sshKey && { [SSH_KEY_LABEL]: sshKey.name }) }),
    tags: unlessEmpty(union(base.tags ?? [], pool.networkTags)),
    taint: unlessEmpty(pool.taints.map(({ key, value = "", effect }) => ({ key, value, effect: EFFECTS[effect] }))),
  };
}

function trimmed(text: string): string {
  return isToken(text) ? Fn.trimspace(text) : text.trim();
}

function union(ours: string[], theirs: string[]): string[] {
  return isToken(theirs) ? Fn.distinct(Fn.concat([ours, theirs])) : [...new Set([...ours, ...theirs])];
}
