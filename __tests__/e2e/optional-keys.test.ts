// Takes every optional key out of a cluster in turn, and holds what vanishes from the output against the real providers'
// schemas. The keys and their values come from Keelson's own schemas, so a new key is tried without an edit here.
import { writeFileSync } from "node:fs";
import { join } from "node:path";
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { Testing, Token } from "cdktf";
import { eksClusterPropsSchema } from "../../constructs/aws/eks/schema";
import { standaloneQueueSchema } from "../../constructs/aws/queue/schema";
import { differences, valuesAt } from "../../constructs/core/differences";
import { PROVIDER_VERSIONS } from "../../constructs/core/versions";
import { EksCluster, InterruptionQueue } from "../../constructs/exports/aws";
import { GkeCluster } from "../../constructs/exports/gcp";
import { namedClusterSchema } from "../../constructs/gcp/gke/schema";
import { CheckedScope } from "../../constructs/terraform/component.construct";
import { forcedBy } from "../../operations/diff/terraform/attributes";
import { testStack } from "../support/synth";
import { tempFolder, Terraform } from "./rig";

/** A schema does not say whether a block is computed. The providers' source shows that they take these away. */
const REMOVED_BLOCKS = Object.entries({
  aws_cloudwatch_event_target: "dead_letter_config",
  aws_eks_cluster: "remote_network_config remote_network_config.remote_pod_networks timeouts",
  aws_eks_node_group: "taint timeouts",
  aws_launch_template: "capacity_reservation_specification instance_market_options network_interfaces placement",
  google_container_cluster: `fleet ip_allocation_policy.additional_pod_ranges_config maintenance_policy
    maintenance_policy.maintenance_exclusion notification_config.pubsub.filter`,
  google_container_node_pool: "autoscaling node_config.taint",
}).flatMap(([type, blocks]) => blocks.split(/\s+/).map((block) => `${type} ${block}`));

const CHOSEN_ONCE = "Without the key the cloud chooses some value, for good. `keelson diff` reports the removal.";
const PIN = "Without the key, the version that runs is the one to keep.";

/** Computed attributes and blocks that may keep their value, each with the reason. */
const MAY_STAY = {
  "aws_eks_addon addon_version": PIN,
  "aws_eks_cluster kubernetes_network_config.elastic_load_balancing": "It equals compute_config, which is guarded.",
  "aws_eks_cluster kubernetes_network_config.service_ipv4_cidr": CHOSEN_ONCE,
  "aws_eks_cluster storage_config": "It equals compute_config, which is guarded.",
  "aws_eks_node_group release_version": PIN,
  "aws_security_group_rule source_security_group_id": "A rule then needs `cidrs`, which replace it.",
  "google_container_cluster ip_allocation_policy.cluster_secondary_range_name": CHOSEN_ONCE,
  "google_container_cluster ip_allocation_policy.services_secondary_range_name": CHOSEN_ONCE,
  "google_container_cluster node_pool_auto_config": "It tags pools that GKE then no longer makes.",
  "google_container_cluster private_cluster_config.master_ipv4_cidr_block": CHOSEN_ONCE,
  "google_container_node_pool initial_node_count": "It is read only when the pool is made.",
  "google_container_node_pool network_config": CHOSEN_ONCE,
  "google_container_node_pool upgrade_settings.blue_green_settings": "The strategy is stated, and is then SURGE.",
};

const TEXTS = [
  "n1-standard-4",
  "10.0.0.0/16",
  "eu-west-1a",
  "/dev/xvdc",
  "03:00",
  "4h",
  "50%",
  "roles/viewer",
  "arn:aws:eks::aws:cluster-access-policy/AmazonEKSViewPolicy",
  Token.asString({}),
];
const NUMBERS = [2, 30, 125, 1024];

const isOptional = (schema) => schema.safeParse(undefined).success;
const unwrapped = (schema) =>
  (schema.def.innerType ?? schema.def.in) ? unwrapped(schema.def.innerType ?? schema.def.in) : schema;

/** The least that a schema takes: one value for each of its choices. */
function samplesOf(wrapped): unknown[] {
  const schema = unwrapped(wrapped);
  const { type, shape, options, element, keyType, valueType } = schema.def;
  const valid = (values) => values.filter((value) => schema.safeParse(value).success);
  if (type === "union") return options.flatMap(samplesOf);
  if (type === "array") return [[samplesOf(element)[0]]];
  if (type === "record") return [{ [samplesOf(keyType)[0] as string]: samplesOf(valueType)[0] }];
  if (type === "object") {
    const required = Object.keys(shape).filter((key) => !isOptional(shape[key]));
    return [Object.fromEntries(required.map((key) => [key, samplesOf(shape[key])[0]]))];
  }
  if (["boolean", "enum", "literal"].includes(type)) return valid([true, false, ...(schema.options ?? [])]);
  const [first] = valid([{ key: "value" }, ...TEXTS, ...NUMBERS]);
  if (first === undefined) throw new Error(`Add a sample that fits: ${schema.safeParse(TEXTS[0]).error.message}`);
  return [first];
}

/** For each optional key at any depth: a value with the key, and the same value without it. */
function removalsOf(wrapped, base = {}): { key: string; values: unknown[] }[] {
  const schema = unwrapped(wrapped);
  const { type, shape, options, element, keyType, valueType } = schema.def;
  const inside = (inner, step, wrap) =>
    removalsOf(inner).map(({ key, values }) => ({ key: `.${step}${key}`, values: values.map(wrap) }));
  if (type === "union") return options.flatMap((option) => removalsOf(option));
  if (type === "array") return inside(element, "*", (value) => [value]);
  if (type === "record") return inside(valueType, "*", (value) => ({ [samplesOf(keyType)[0] as string]: value }));
  if (type !== "object") return [];
  const least = { ...(samplesOf(schema)[0] as object), ...base };
  return Object.entries(shape).flatMap(([key, inner]) => [
    ...(isOptional(inner) && !(key in base) ? samplesOf(inner) : []).map((value) => ({
      key: `.${key}`,
      values: [{ ...least, [key]: value }, least],
    })),
    ...inside(inner, key, (value) => ({ ...least, [key]: value })),
  ]);
}

let schemas;
beforeAll(async () => {
  const folder = tempFolder("schemas");
  const required = ["aws", "google"].map((name) => [
    name,
    { source: `hashicorp/${name}`, version: PROVIDER_VERSIONS[name] },
  ]);
  writeFileSync(
    join(folder, "cdk.tf.json"),
    JSON.stringify({
      terraform: { required_providers: Object.fromEntries(required) },
      resource: { terraform_data: { any: {} } },
    }),
  );
  const { stdout } = await new Terraform(folder).run(["providers", "schema", "-json"]);
  const providers = Object.values<{ resource_schemas: object }>(JSON.parse(stdout).provider_schemas);
  schemas = Object.assign({}, ...providers.map((provider) => provider.resource_schemas));
});

/** The computed attributes, and the blocks, that one version of a resource sets and the next does not. */
function vanished(block, before, after, path: string[] = []): string[] {
  return Object.keys(before).flatMap((key) => {
    const [old, fresh] = [before, after].map((side) => valuesAt(side, [key]));
    const inner = block.block_types?.[key];
    if (old.length > 0 && (after[key] ?? undefined) === undefined)
      return inner || block.attributes?.[key]?.computed ? [[...path, key].join(".")] : [];
    if (inner === undefined) return [];
    return fresh.flatMap((item, index) => vanished(inner.block, old[index] ?? {}, item, [...path, key]));
  });
}

const synthesized = new Map();
function resourcesOf(Construct, props) {
  const id = JSON.stringify(props);
  if (!synthesized.has(id)) {
    const stack = testStack();
    new (Construct === GkeCluster ? GoogleProvider : AwsProvider)(stack, "provider");
    // The rules would refuse these made-up values together.
    new Construct(new CheckedScope(stack, "unchecked"), "main", props);
    const { resource } = JSON.parse(Testing.synth(stack));
    synthesized.set(id, resource);
  }
  return synthesized.get(id);
}

/** What is left as it was, with no postcondition that reads it, as `TYPE ATTRIBUTE`. */
function leftBehind(before, after) {
  return Object.entries(after).flatMap(([type, blocks]) =>
    Object.entries(blocks as object).flatMap(([name, config]) => {
      const old = before[type]?.[name] ?? config;
      const conditions = valuesAt(config, ["lifecycle", "postcondition", "condition"]).join().replace(/\[.\]/g, "");
      const isReplaced = differences(old, config).some((difference) => forcedBy(type, difference));
      return (isReplaced ? [] : vanished(schemas[type].block, old, config))
        .filter((field) => !conditions.includes(`self.${field}`))
        .map((field) => `${type} ${field}`);
    }),
  );
}

const gke = { project: "example-project", location: "asia-east1" };
const SUBJECTS = [
  [EksCluster, eksClusterPropsSchema, {}],
  [InterruptionQueue, standaloneQueueSchema, {}],
  [GkeCluster, namedClusterSchema, { ...gke, nodePools: {} }],
  [GkeCluster, namedClusterSchema, { ...gke, autopilot: true }],
];

test("no optional key leaves its setting in force unseen", () => {
  const found = SUBJECTS.flatMap(([Construct, schema, base]) =>
    removalsOf(schema, base).flatMap(({ key, values }) =>
      leftBehind(...values.map((props) => resourcesOf(Construct, props))).map((field) => ({ key, field })),
    ),
  );
  const known = [...REMOVED_BLOCKS, ...Object.keys(MAY_STAY)];
  const unknown = found
    .filter(({ field }) => !known.includes(field))
    .map(({ key, field }) => `${key.slice(1)}: ${field}`);
  expect([...new Set(unknown)]).toEqual([]);
  expect(known.filter((one) => !found.some(({ field }) => field === one))).toEqual([]);
});
