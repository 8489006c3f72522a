// Small states, with the attributes as the providers store them.
import { mkdtempSync, readdirSync, readFileSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parse, stringify } from "yaml";
import { catalogue } from "../../../constructs/addons";
import { parseTerraform } from "../../../constructs/terraform/hcl/parse";
import { migrate, type MigrateOptions } from "../../../operations/migrate";

export const ARN = "arn:aws:iam::111122223333";
const SUBNETS = ["subnet-0a", "subnet-0b"];

/** `address` is `[module.NAME.][data.]TYPE.NAME`. */
export function resource(address: string, attributes: object, instance = {}) {
  const [, module, data, type, name] = /^(?:(module\..*?)\.)??(data\.)?(?!module\.)(\w+)\.([\w-]+)$/.exec(address)!;
  return {
    module,
    mode: data ? "data" : "managed",
    type,
    name,
    provider: "default",
    instances: [{ attributes, ...instance }],
  };
}

export const stateOf = (resources: object[]) => JSON.stringify({ version: 4, lineage: "test", resources });

export const role = (address: string, name: string, more = {}) =>
  resource(address, { name, arn: `${ARN}:role/${name}`, path: "/", max_session_duration: 3600, ...more });

export const cluster = (more = {}, address = "aws_eks_cluster.shop") =>
  resource(address, {
    id: "shop",
    name: "shop",
    arn: "arn:aws:eks:eu-west-1:111122223333:cluster/shop",
    version: "1.36",
    role_arn: `${ARN}:role/control`,
    access_config: [{ authentication_mode: "API" }],
    vpc_config: [
      {
        vpc_id: "vpc-0a",
        subnet_ids: SUBNETS,
        endpoint_public_access: true,
        endpoint_private_access: true,
        public_access_cidrs: ["0.0.0.0/0"],
        cluster_security_group_id: "sg-0a",
      },
    ],
    ...more,
  });

export const group = (name: string, more = {}, address = `aws_eks_node_group.${name}`) =>
  resource(address, {
    cluster_name: "shop",
    node_group_name: name,
    node_role_arn: `${ARN}:role/nodes`,
    subnet_ids: SUBNETS,
    ami_type: "AL2023_x86_64_STANDARD",
    capacity_type: "ON_DEMAND",
    instance_types: ["m5.large"],
    version: "1.36",
    disk_size: 20,
    scaling_config: [{ min_size: 2, max_size: 3, desired_size: 3 }],
    update_config: [{ max_unavailable: 1, max_unavailable_percentage: 0 }],
    ...more,
  });

/** As helm 2 stores it, with `metadata` as a list. */
export const release = (name: string, values: object, more = {}, instance = {}) =>
  resource(
    `helm_release.${name}`,
    {
      name,
      namespace: "kube-system",
      repository: "https://charts.example.com",
      chart: name,
      metadata: [{ chart: name, version: "1.14.0", values: JSON.stringify(values) }],
      ...more,
    },
    instance,
  );

/** A release of one of the catalogue's charts, at its pinned version and in its usual namespace. */
export function operator(
  name: keyof typeof catalogue,
  values: object = {},
  more: Record<string, unknown> = {},
  instance = {},
) {
  const { chart, namespace } = catalogue[name];
  const metadata = [{ chart: chart.name, version: more.version ?? chart.version, values: JSON.stringify(values) }];
  const where = { namespace, chart: chart.name, repository: chart.repository, metadata };
  return release(String(more.name ?? name), values, { ...where, ...more }, instance);
}

const selector = [{ tags: { "karpenter.sh/discovery": "shop" } }];
export const nodeClass = (spec = {}) =>
  manifest("karpenter.k8s.aws/v1", "EC2NodeClass", {
    role: "KarpenterNode",
    amiSelectorTerms: [{ alias: "al2023@v20261201" }],
    subnetSelectorTerms: selector,
    securityGroupSelectorTerms: selector,
    ...spec,
  });

export const nodePool = () =>
  manifest("karpenter.sh/v1", "NodePool", {
    limits: { cpu: 100 },
    template: {
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" },
        requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }],
      },
    },
  });

const manifest = (apiVersion: string, kind: string, spec: object) =>
  resource(`kubectl_manifest.${kind}`, {
    yaml_body: stringify({ apiVersion, kind, metadata: { name: "default" }, spec }),
  });

export function inFolder<Result>(work: (folder: string) => Result): Result {
  const folder = mkdtempSync(join(tmpdir(), "keelson-migrate-test-"));
  try {
    return work(folder);
  } finally {
    rmSync(folder, { recursive: true });
  }
}

type State = object[] | string | Buffer;

/** Migrates a state, given as its resources or as the file's content, or several by their names. */
export function migrated(given: State | Record<string, State>, options: MigrateOptions = {}) {
  const states = typeof given === "string" || Array.isArray(given) || Buffer.isBuffer(given) ? { state: given } : given;
  return inFolder((folder) => {
    const paths = Object.entries(states).map(([name, state]) => {
      writeFileSync(join(folder, name), Array.isArray(state) ? stateOf(state) : state);
      return join(folder, name);
    });
    const out = join(folder, "out");
    const result = migrate(paths, out, options);
    const names = readdirSync(out, { recursive: true, encoding: "utf8" }).filter((name) => /\.\w+$/.test(name));
    const files = Object.fromEntries(names.map((name) => [name, readFileSync(join(out, name), "utf8")]));
    const fleet = parse(files["fleet.yaml"]);
    /** The blocks of a stack's .tf files, as JSON. */
    const blocksOf = (stack: string) => {
      const texts = names.filter((name) => name.startsWith(`${stack}/`)).map((name) => files[name]);
      return JSON.parse(JSON.stringify(parseTerraform(texts.join(""), stack).json));
    };
    const imported = ["infra", "addons"].flatMap((role) => {
      const blocks = blocksOf(`shop/${role}`).import;
      return blocks ? [[role, Object.fromEntries(blocks.map(({ to, id }) => [to, id]))]] : [];
    });
    return {
      ...result,
      fleet,
      shop: fleet.clusters.shop && { ...fleet.clusters.shop, imports: Object.fromEntries(imported) },
      files,
      blocksOf,
      removed: files["removed.tf"],
      removedBlocks: result.removals.flatMap(({ blocks }) => blocks),
      report: files["report.md"],
      why: Object.fromEntries(result.stays.map((stay) => [stay.address, stay.why])),
      everything:
        JSON.stringify({ ...result, problems: result.problems.map((one) => one.message) }) +
        Object.values(files).join(),
    };
  });
}
