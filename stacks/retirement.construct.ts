// A retired cluster's stacks hold no resource, so an ordinary apply destroys all that their states hold. Terraform
// orders that by the dependencies which it recorded there, as it does for a destroy.
import { TerraformResource } from "cdktf";
import {
  listAt,
  mapAt,
  mapsAt,
  mapText,
  mapValues,
  refusal,
  unlessEmpty,
  valueAt,
  withValue,
} from "../constructs/core";
import type { AnyMap } from "../constructs/core";
import { backendOf, PROJECT_FOLDER } from "../constructs/terraform/backend.construct";
import { PROTECTION_GUARD } from "../constructs/terraform/lifecycle.construct";
import { PLAN_GUARD, RETIRED_NOTE } from "../constructs/terraform/read/configuration";
import { refuseAny, type ClusterStack } from "./cluster-stack.construct";
import type { CheckedCluster } from "./fleet/check-cluster";
import { realName } from "./fleet/cluster-kind";
import { blocksIn } from "./fleet/terraform";

const MUST_ANSWER = "cluster-must-answer";

/** Empties a cluster's stacks, and reverses their order. */
export function retire(cluster: CheckedCluster, stacks: readonly ClusterStack[]): ClusterStack[] {
  const [addons, infra] = stacks.toReversed();
  if (addons === undefined) return [];
  addons.rewrite = (full) => {
    // The Helm provider takes a cluster that does not answer for one without releases. This fails the plan instead.
    const json = withValue(full, ["data", "kubernetes_server_version"], { [MUST_ANSWER]: {} }) as AnyMap;
    return emptied(cluster, infra ? whileClusterExists(json, cluster, infra) : json, PROTECTION_GUARD);
  };
  if (infra === undefined) return [addons];
  infra.rewrite = (json) => emptied(cluster, json, `cluster_${PROTECTION_GUARD}`);
  addons.dependencies = [];
  infra.addDependency(addons);
  return [addons, infra];
}

/** Keeps the backend, the providers with all that they read, and what Terraform was told to forget. */
function emptied(cluster: CheckedCluster, json: AnyMap, guard: string): AnyMap {
  const refuse = (message: string, fix: string): void =>
    refuseAny(cluster, refusal("fleet/cannot-retire", message, fix, { path: ["retired"] }).problems);
  for (const { path, map } of mapsAt(json, "resource.*.*")) {
    if (map.count !== 0 && mapAt(map, "lifecycle").prevent_destroy === true)
      refuse(`${path.slice(1).join(".")} has prevent_destroy.`, 'Remove that, or let it go with a "removed" block.');
  }
  // An uninstall pulls no chart.
  const helm = listAt(json, "provider", "helm").map((one) => withValue(one, ["registries"], undefined));
  const provider = { ...mapAt(json, "provider"), helm: unlessEmpty(helm) };
  const versions = unlessEmpty(mapAt(json, "data", "kubernetes_server_version"));
  let kept: AnyMap = { provider, ...(versions && { data: { kubernetes_server_version: versions } }) };

  const blocks = blocksIn(json);
  const read = new Set(addressesIn(kept));
  // A set's iterator also visits what is added meanwhile.
  for (const address of read) {
    const path = blocks.get(address);
    if (path === undefined) continue;
    if (path[0] === "resource" || path[0] === "module")
      refuse(`A provider is configured from ${address}, which would be gone.`, "Configure it from a data source.");
    const block = valueAt(json, path);
    kept = withValue(kept, path, block) as AnyMap;
    for (const next of addressesIn(block)) read.add(next);
  }
  // While deletion protection is applied, the state holds this resource, and `prevent_destroy` fails the plan.
  const protection = { count: 0, input: PLAN_GUARD, lifecycle: { prevent_destroy: true } };
  return {
    "//": { ...mapAt(json, "//"), outputs: {}, [RETIRED_NOTE]: cluster.name },
    terraform: json.terraform,
    ...kept,
    resource: { terraform_data: { [guard]: protection } },
    removed: json.removed,
  };
}

function addressesIn(value: unknown): string[] {
  return JSON.stringify(value).match(/(?<![\w.-])((data|ephemeral)\.)?[a-z]\w*\.[\w-]+/g) ?? [];
}

/**
 * The look-up of a cluster fails once the cluster is gone, so later deploys skip it. Terraform configures the Helm
 * provider only while the state holds a release. If a release is left by then, indexing the skipped look-up fails the
 * plan, so none is forgotten silently.
 */
function whileClusterExists(json: AnyMap, cluster: CheckedCluster, infra: ClusterStack): AnyMap {
  const type = cluster.spec.kind === "eks" ? "aws_eks_cluster" : "google_container_cluster";
  const [address, lookUp] = [`data.${type}.cluster`, mapAt(json, "data", type, "cluster")];
  const probe = probeOf(cluster, infra, lookUp);
  const indexed = mapAt(mapText(json.provider, (text) => text.replaceAll(`${address}.`, `${address}[0].`)));
  // The kubernetes provider is always configured, because the check that the cluster answers refers to it.
  const orElse = (value: unknown, other: string): unknown =>
    typeof value === "string" && value.includes(address) ? `\${try("${value}", ${other})}` : value;
  const kubernetes = listAt(indexed, "kubernetes").map((settings) =>
    mapValues(mapAt(settings), (value, key) => orElse(value, key === "host" ? '"https://retired.invalid"' : "null")),
  );
  const count = `\${length([for one in ${address} : one if try(one.status, "") != "DELETING"])}`;
  const data = {
    ...mapAt(json, "data"),
    [probe.type]: { ...mapAt(json, "data", probe.type), retired: probe.config },
    [type]: { ...mapAt(json, "data", type), cluster: { ...lookUp, count: `\${${probe.exists} ? 1 : 0}` } },
    kubernetes_server_version: { [MUST_ANSWER]: { count } },
  };
  return { ...json, data, provider: { ...indexed, kubernetes } };
}

/**
 * A data source named `retired` that works with or without the cluster, and the expression that tells from it whether
 * the cluster exists.
 */
function probeOf(
  cluster: CheckedCluster,
  infra: ClusterStack,
  { project }: AnyMap,
): { type: string; config: AnyMap; exists: string } {
  if (cluster.spec.kind === "eks") {
    const exists = `contains(data.aws_eks_clusters.retired.names, "${realName(cluster)}")`;
    return { type: "aws_eks_clusters", config: {}, exists };
  }
  // The Google provider cannot list clusters. The nodes' service account stands in, because it is deleted straight
  // after the cluster.
  const account = infra.node
    .findAll()
    .find((one) => one instanceof TerraformResource && one.terraformResourceType === "google_service_account");
  if (account) {
    const id = String(Reflect.get(account, "accountIdInput"));
    const exists = `contains(data.google_service_accounts.retired.accounts[*].account_id, "${id}")`;
    return { type: "google_service_accounts", config: { project, prefix: id }, exists };
  }
  const [backend, config] = backendOf(infra.node.id, cluster.fleet.backend ?? {}, PROJECT_FOLDER);
  const remote = { backend: "remote", config: withValue(config, ["workspaces", "project"], undefined) };
  const exists = "can(data.terraform_remote_state.retired.outputs.cluster_name)";
  return { type: "terraform_remote_state", config: backend === "cloud" ? remote : { backend, config }, exists };
}
