// A node group's image, and the user data that eksctl's bootstrap settings come to.
import { stringify } from "yaml";
import { printSettings } from "../../../constructs/aws/bottlerocket";
import { architectureOf } from "../../../constructs/aws/eks/node-groups/images";
import { mimeDocument } from "../../../constructs/aws/eks/node-groups/user-data";
import { isMap, mapValues, mergeValues, unlessEmpty, withoutNulls, type AnyMap } from "../../../constructs/core/maps";
import { formatPath, type Path } from "../../../constructs/core/problem";
import { quote } from "../../../constructs/core/wording";
import type { SourceNode } from "../source-node";
import type { Conversion } from "./conversion";

const HELPER = /^[ \t]*(source|\.) \/var\/lib\/cloud\/scripts\/eksctl\/bootstrap\.helper\.sh.*$/m;
/** What eksctl's helper script sets from the running cluster or the instance. */
const HELPER_LOOKUPS =
  /\$\{?(API_SERVER_URL|B64_CLUSTER_CA|CLUSTER_DNS|INSTANCE_\w+|KUBELET_\w+|MAX_PODS|CONTAINER_RUNTIME)\b/;
/** A call of Windows' bootstrap script that passes on eksctl's own values and nothing else. */
const PLAIN_WINDOWS_CALL = /^& \$EKSBootstrapScriptFile( -(\w+) "\$\2"| -ContainerRuntime "containerd"| \d>&1)*$/;

export function convertImage(cluster: Conversion, at: Path, group: SourceNode, instanceType: string): void {
  const [familyPiece, ami] = [group.at("amiFamily"), group.at("ami")];
  const family = cluster.text(familyPiece)?.toLowerCase() ?? "amazonlinux2023";
  const isCustom = !/^(auto|auto-ssm|)$/.test(cluster.text(ami) ?? "");
  const [, year, edition = ""] = /^windowsserver(\d{4})(core|full)container$/.exec(family) ?? [];
  if (isCustom) cluster.put([...at, "ami"], ami);
  if (group.at("containerRuntime").text === "containerd") cluster.use(group.at("containerRuntime"));

  let userData: string | undefined;
  if (year) {
    cluster.put([...at, "os"], familyPiece, `windows${year}`);
    if (edition === "full" && !isCustom) cluster.put([...at, "amiType"], familyPiece, `WINDOWS_FULL_${year}_x86_64`);
    userData = windowsUserData(cluster, group);
  } else if (/^bottlerocket(fips)?$/.test(family)) {
    cluster.put([...at, "os"], familyPiece, "bottlerocket");
    if (family.endsWith("fips") && !isCustom)
      cluster.put([...at, "amiType"], familyPiece, `BOTTLEROCKET_${architectureOf(instanceType)}_FIPS`);
    userData = bottlerocketUserData(cluster, group);
  } else if (family !== "amazonlinux2023" && isCustom) userData = ownBootstrap(cluster, at, group);
  else {
    if (family === "amazonlinux2")
      cluster.converted(
        familyPiece,
        "EKS publishes no more images of Amazon Linux 2, so the group runs AL2023.",
        "Check that its commands work there.",
      );
    else if (family !== "amazonlinux2023")
      cluster.lost(
        familyPiece,
        `EKS has no image of ${quote(familyPiece.text)} for a managed group, so this one runs AL2023.`,
        'Name an image in "ami", and join it in "userData".',
      );
    userData = al2023UserData(cluster, group);
  }
  const from = ["overrideBootstrapCommand", "preBootstrapCommands"]
    .map((key) => group.at(key))
    .find(({ isGiven }) => isGiven);
  cluster.put([...at, "userData"], from ?? group, userData);
}

function scriptOf(commands: readonly string[]): string | undefined {
  // eksctl runs each command in a shell of its own.
  const parts = commands.map((command) => (commands.length > 1 ? `(\n${command.trimEnd()}\n)` : command.trimEnd()));
  return parts.length > 0 ? `#!/bin/bash\n${parts.join("\n").replace(/^#!\/bin\/bash\n/, "")}\n` : undefined;
}

function al2023UserData(cluster: Conversion, group: SourceNode): string | undefined {
  const dns = cluster.text(group.at("clusterDNS"));
  const extra = group.at("kubeletExtraConfig");
  const config = mergeValues(isMap(extra.value) ? (cluster.use(extra).value as AnyMap) : {}, {
    maxPods: cluster.number(group.at("maxPodsPerNode")),
    clusterDNS: dns && [dns],
  });
  const override = group.at("overrideBootstrapCommand");
  const isNodeConfig = override.text?.includes("node.eks.aws/") === true;
  if (!isNodeConfig)
    cluster.lost(
      override,
      "AL2023 joins by nodeadm, and has no bootstrap script to call.",
      'Write its flags as a NodeConfig in "userData".',
    );
  const script = scriptOf(cluster.texts(group.at("preBootstrapCommands")));
  const nodeConfigs = [
    unlessEmpty(config) &&
      stringify({ apiVersion: "node.eks.aws/v1alpha1", kind: "NodeConfig", spec: { kubelet: { config } } }),
    isNodeConfig ? cluster.text(override) : undefined,
  ];
  const parts = [
    ...(script ? [["text/x-shellscript", script] as const] : []),
    ...nodeConfigs.flatMap((text) => (text ? [["application/node.eks.aws", text] as const] : [])),
  ];
  return parts.length > 1 ? mimeDocument(parts, parts.join()) : parts[0]?.[1];
}

/** For an image without nodeadm, whose own commands must join it. */
function ownBootstrap(cluster: Conversion, at: Path, group: SourceNode): string | undefined {
  const override = group.at("overrideBootstrapCommand");
  const command = cluster.text(override);
  const fix =
    'Complete the call of the image\'s bootstrap script in "userData", or use an image that is built on AL2023.';
  if (command === undefined)
    cluster.lost(
      group.at("amiFamily"),
      "Keelson joins only images that have nodeadm, and this group has no command of its own for that.",
      fix,
    );
  else if (HELPER.test(command) && HELPER_LOOKUPS.test(command))
    cluster.lost(
      override,
      "The command uses values that eksctl's helper script looks up, and the nodes will lack that script.",
      fix,
    );
  else
    cluster.converted(
      override,
      "This command is now in the user data. It joins the node, since the image has no nodeadm.",
      'Check that the image fits "kubernetesVersion".',
    );
  if (command?.includes("/etc/eks/bootstrap.sh")) {
    const reason = "This group's image is not built on AL2023, and has bootstrap.sh.";
    cluster.append(["waivers"], override, [
      { rule: "eks/invalid-user-data", path: formatPath([...at, "userData"]), reason },
    ]);
  }

  const labels = Object.entries(cluster.textMap(group.at("labels")) ?? {}).map((pair) => pair.join("="));
  const taints = group
    .at("taints")
    .items.map((one) => `${one.at("key").text}=${one.at("value").text ?? ""}:${one.at("effect").text}`);
  const values = { CLUSTER_NAME: cluster.key, NODE_LABELS: labels.join(), NODE_TAINTS: taints.join() };
  const assignments = Object.entries(values).map(([name, value]) => `${name}='${value.replaceAll("'", "'\\''")}'`);
  const own = command?.replace(HELPER, () => assignments.join("\n"));
  return scriptOf([...cluster.texts(group.at("preBootstrapCommands")), ...(own ? [own] : [])]);
}

function windowsUserData(cluster: Conversion, group: SourceNode): string | undefined {
  const override = group.at("overrideBootstrapCommand");
  if (PLAIN_WINDOWS_CALL.test(override.text?.trim() ?? ""))
    cluster.converted(override, "Keelson writes this call of the bootstrap script itself.");
  else
    cluster.lost(
      override,
      "Keelson writes the call of the bootstrap script, which cannot be replaced.",
      'Put any other commands in "userData".',
    );
  return cluster.texts(group.at("preBootstrapCommands")).join("\n") || undefined;
}

function bottlerocketUserData(cluster: Conversion, group: SourceNode): string | undefined {
  const given = group.at("bottlerocket", "settings");
  const hasSsh = cluster.get("nodeGroups", group.at("name").text ?? "", "sshKeyName") !== undefined;
  const enabled = cluster.flag(group.at("bottlerocket", "enableAdminContainer")) ?? (hasSsh || undefined);
  const maxPods = cluster.number(group.at("maxPodsPerNode"));
  const settings = mergeValues(
    enabled === undefined ? {} : { "host-containers": { admin: { enabled } } },
    maxPods === undefined ? {} : { kubernetes: { "max-pods": maxPods } },
    isMap(given.value) ? (withoutNulls(cluster.use(given).value) as AnyMap) : {},
  );
  return unlessEmpty(settings) && printSettings({ settings: withIntegers(settings) });
}

/** TOML tells integers from floats, and the printer takes a bigint for the first. */
function withIntegers(value: unknown): unknown {
  if (Array.isArray(value)) return value.filter((item) => item !== null).map(withIntegers);
  if (isMap(value)) return mapValues(value, withIntegers);
  return Number.isInteger(value) ? BigInt(value as number) : value;
}
