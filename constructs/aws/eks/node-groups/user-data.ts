import { isToken, mergeValues, shortHash, unlessEmpty } from "../../../core";
import { parseSettings, printSettings } from "../../bottlerocket";
import { isWindows } from "./images";
import type { NodeGroupSpec } from "./schema";

const MULTIPART = "multipart/mixed";
const NODE_CONFIG = "application/node.eks.aws";
const CONTENT_TYPES: readonly (readonly [RegExp, string])[] = [
  [/^#!/, "text/x-shellscript"],
  [/^#cloud-config/, "text/cloud-config"],
  [/^(MIME-Version|Content-Type):/i, MULTIPART],
  [/^apiVersion: *["']?node\.eks\.aws\//m, NODE_CONFIG],
];

/** What a node needs to join. EKS supplies it to its own images, and to no other. */
export interface ClusterDetails {
  readonly name: string;
  readonly endpoint: string;
  readonly certificateAuthority: string;
  readonly serviceCidr: string;
  readonly dnsAddress: string;
  /** Where the network gives a Linux node room for more or fewer pods than its image assumes. */
  readonly maxPods?: number;
}

type Group = Pick<NodeGroupSpec, "os" | "userData" | "taints">;
type MimePart = readonly [type: string, content: string];

/** What a piece of user data for AL2023 is, going by how it starts. */
export function contentTypeOf(userData: string): string | undefined {
  return CONTENT_TYPES.find(([pattern]) => pattern.test(userData))?.[1];
}

/** The boundary that a MIME document declares. */
export function boundaryOf(userData: string): string | undefined {
  const [, quoted, bare] = /boundary=(?:"([^"\n]+)"|([^\s;]+))/i.exec(userData) ?? [];
  return quoted ?? bare;
}

/** User data as a launch template takes it. With `cluster`, it also joins the node to that cluster. */
export function launchUserData(group: Group, cluster?: ClusterDetails): string | undefined {
  if (isWindows(group)) return windowsUserData(group, cluster);
  if (group.os === "al2023") return al2023UserData(group, cluster);
  return cluster ? bottlerocketUserData(group, cluster) : group.userData;
}

/** EKS adds a part of its own, and so accepts only MIME. */
function al2023UserData({ userData, taints }: Group, cluster?: ClusterDetails): string | undefined {
  // nodeadm merges NodeConfigs in order, so the user's own wins.
  const join: MimePart[] = cluster ? [[NODE_CONFIG, nodeConfig(cluster, taints)]] : [];
  if (userData === undefined) return cluster && mimeDocument(join, "");
  const type = contentTypeOf(userData) ?? MULTIPART;
  // A token's spelling differs from run to run, so it stays out of the hash.
  if (type !== MULTIPART) return mimeDocument([...join, [type, userData]], isToken(userData) ? "" : userData);
  const opening = `--${boundaryOf(userData)}`;
  return userData.replace(`\n${opening}`, () => ["", ...mimeLines(join, opening), opening].join("\n"));
}

export function mimeDocument(parts: readonly MimePart[], seed: string): string {
  const boundary = `keelson-${shortHash(seed)}`;
  const header = ["MIME-Version: 1.0", `Content-Type: ${MULTIPART}; boundary="${boundary}"`, ""];
  return [...header, ...mimeLines(parts, `--${boundary}`), `--${boundary}--`, ""].join("\n");
}

function mimeLines(parts: readonly MimePart[], opening: string): string[] {
  return parts.flatMap(([type, content]) => [opening, `Content-Type: ${type}`, "", content]);
}

function nodeConfig(cluster: ClusterDetails, taints: Group["taints"]): string {
  const { name, endpoint: apiServerEndpoint, certificateAuthority, serviceCidr: cidr, maxPods } = cluster;
  const kubelet = unlessEmpty({
    ...(maxPods !== undefined && { config: { maxPods } }),
    ...(taints.length > 0 && { flags: [taintsFlag(taints)] }),
  });
  const spec = { cluster: { name, apiServerEndpoint, certificateAuthority, cidr }, kubelet };
  return JSON.stringify({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec }, null, 2);
}

/** EKS taints the node of a custom image only after it has joined, when pods may be on it already. */
function taintsFlag(taints: Group["taints"]): string {
  return `--register-with-taints=${taints.map(({ key, value = "", effect }) => `${key}=${value}:${effect}`).join(",")}`;
}

function bottlerocketUserData({ userData = "", taints }: Group, cluster: ClusterDetails): string {
  const nodeTaints: Record<string, string[]> = {};
  for (const { key, value = "", effect } of taints) (nodeTaints[key] ??= []).push(`${value}:${effect}`);
  const kubernetes = {
    "cluster-name": cluster.name,
    "api-server": cluster.endpoint,
    "cluster-certificate": cluster.certificateAuthority,
    "cluster-dns-ip": cluster.dnsAddress,
    ...(cluster.maxPods !== undefined && { "max-pods": BigInt(cluster.maxPods) }),
    ...(taints.length > 0 && { "node-taints": nodeTaints }),
  };
  return printSettings(mergeValues({ settings: { kubernetes } }, parseSettings(userData)));
}

function windowsUserData({ userData, taints }: Group, cluster?: ClusterDetails): string | undefined {
  const own = userData?.replace(/^\s*<powershell>\s*|\s*<\/powershell>\s*$/gi, "");
  const join = cluster && [
    '& "$env:ProgramFiles\\Amazon\\EKS\\Start-EKSBootstrap.ps1"',
    `-EKSClusterName '${cluster.name}' -APIServerEndpoint '${cluster.endpoint}'`,
    `-Base64ClusterCA '${cluster.certificateAuthority}' -DNSClusterIP '${cluster.dnsAddress}'`,
    ...(taints.length > 0 ? [`-KubeletExtraArgs '${taintsFlag(taints)}'`] : []),
  ];
  const lines = [own, join?.join(" ")].filter(Boolean);
  return lines.length > 0 ? ["<powershell>", ...lines, "</powershell>", ""].join("\n") : undefined;
}
