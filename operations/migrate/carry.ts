// The .tf files of one cluster: a block for each resource that no key describes, and the imports of all.
import {
  attempt,
  closure,
  getOrInsert,
  groupBy,
  mapAt,
  mapLeaves,
  mapsAt,
  mergeValues,
  unlessEmpty,
  withValue,
  type AnyMap,
  type Path,
} from "../../constructs/core";
import { codeOf, listCode, printFile, type Item } from "../../constructs/terraform/hcl/syntax";
import { textAt, type StateResource } from "../../constructs/terraform/migration";
import { referencesIn } from "../../constructs/terraform/read/template";
import { hasUnknown } from "../../constructs/terraform/read/unknown";
import { blocksIn } from "../../stacks/fleet/terraform";
import { freeAddress, resourceBody, resourceHeader, template } from "./blocks";
import { carriedType, HOLDS_DATA, importIdOf, NETWORK } from "./carried-types";
import { isData } from "./draft";
import type { Links } from "./links";
import { stacksFor, type Move, type Reconciled } from "./reconcile";
import type { Secrets } from "./secrets";
import { attributeMarks, withoutKeys } from "./state";

export interface Carried {
  /** The cluster's settings, which name the files and refer to their blocks. */
  readonly settings: AnyMap;
  /** By their paths from the fleet file. */
  readonly files: ReadonlyMap<string, string>;
  readonly moves: readonly Move[];
}

/** By the role of a stack, the resources of Keelson's that come after the carried ones, and are destroyed first. */
const ANCHORS: Readonly<Record<string, { local: string; types: RegExp; key: string; waitsFor: RegExp }>> = {
  infra: { local: "before_cluster", types: /^(aws_eks|google_container)_cluster\./, key: "cluster", waitsFor: /./ },
  addons: {
    local: "before_releases",
    types: /^helm_release\./,
    key: "helm_release",
    // A workload, or a claim for a volume, waits for what the releases install.
    waitsFor: /^kubernetes_(namespace|service_account|secret|config_map|priority_class|storage_class)/,
  },
};
const FILES: readonly [file: string, types: RegExp][] = [
  ["network", NETWORK],
  ["firewall", /security_group|firewall/],
  ["kubernetes", /^kubernetes_/],
  ["iam", /_iam_|service_account|_kms_|_eks_(access|pod_identity)/],
  ["nodes", /launch_template|autoscaling|node_(group|pool)|placement_group/],
];
/** What must exist first, though no argument says so. */
const AFTER: readonly [types: RegExp, earlier: RegExp][] = [
  [/^aws_(nat_gateway|eip)$/, /^aws_internet_gateway\./],
  [/^aws_subnet$/, /^aws_vpc_ipv[46]_cidr_block_association\./],
  [/^aws_autoscaling_group$/, /^aws_eks_cluster\./],
];
const IMPORTS = "# The objects to take over. Delete this file once the stack is applied.\n\n";

export function carry(
  reconciled: Reconciled,
  resources: readonly StateResource[],
  links: Links,
  secrets: Secrets,
): Carried {
  const { draft, moves } = reconciled;
  const isHeld = (type: string, where: AnyMap): boolean => draft.find(type, where).length > 0;
  const regionOf = (one: StateResource): string | undefined => otherRegion(one, draft.settings);
  const all = resources.flatMap((one) => [
    one,
    ...(carriedType(one.type).parts?.(one.values, isHeld) ?? []).map(({ type, values }) => ({
      ...one,
      type,
      values: { ...values, region: regionOf(one) },
    })),
  ]);
  // Two blocks of the old configurations may have stood for one object, such as an attached policy.
  const objects = groupBy(
    [...moves.keys(), ...all],
    (one) => `${one.type} ${importIdOf(one, regionOf(one)) || one.address}`,
  );
  const firsts = [...objects.values()].flatMap(([first]) => (moves.has(first) ? [] : first));
  return new Carrier(reconciled, firsts, links, secrets).carry();
}

/** An AWS object's region, if that is not the cluster's. */
function otherRegion({ type, values }: StateResource, settings: AnyMap): string | undefined {
  if (!type.startsWith("aws_") || attributeMarks(type)?.includes("-region")) return undefined;
  const region = textAt(values, "region") ?? /^arn:[^:]*:[^:]*:([^:]+)/.exec(String(values.arn))?.[1];
  return region === settings.region ? undefined : region;
}

interface Place {
  readonly role: string;
  readonly address: string;
}

class Carrier {
  private settings: AnyMap;
  private stacks: ReadonlyMap<string, AnyMap>;
  private readonly places = new Map<StateResource, Place>();

  constructor(
    private readonly reconciled: Reconciled,
    private readonly resources: readonly StateResource[],
    private readonly links: Links,
    private readonly secrets: Secrets,
  ) {
    const { draft, moves } = reconciled;
    this.settings = withValue(draft.settings, ["imports"], undefined) as AnyMap;
    this.stacks = new Map(stacksFor(draft.key, this.settings));
    for (const [one, { stack, to }] of moves)
      this.places.set(one, { role: stack.slice(draft.key.length + 1), address: to });
    const taken = new Set([...this.stacks.values()].flatMap((json) => [...blocksIn(json).keys()]));
    const late = this.onCluster();
    for (const one of resources)
      this.places.set(one, { role: late.has(one) ? "addons" : "infra", address: freeAddress(one, taken) });
  }

  carry(): Carried {
    const { key: name, settings: drafted } = this.reconciled.draft;
    this.linkSettings();
    const files = new Map<string, string>();
    const moves: Move[] = [];
    for (const [role, json] of this.stacks) {
      const [folder, stack] = [`${name}/${role}`, `${name}-${role}`];
      const ids = { ...mapAt(drafted, "imports", role) };
      for (const [file, items] of this.blocksOf(role, json)) files.set(`${folder}/${file}.tf`, printFile(items));
      for (const one of this.carriedIn(role)) {
        const [to, id] = [this.addressOf(one), importIdOf(one, otherRegion(one, drafted))];
        if (id !== undefined) ids[to] = id;
        const changes = id === undefined ? ["made again, to no effect"] : [];
        moves.push({ state: one.state, from: one.address, stack, to, changes });
      }
      const imports = Object.entries(ids).map(([to, id]) => ({
        header: "import",
        body: [
          { name: "to", code: to },
          { name: "id", code: this.importCode(to, id) },
        ],
      }));
      if (imports.length > 0) files.set(`${folder}/imports.tf`, IMPORTS + printFile(imports));
      if (this.carriedIn(role).length > 0) this.set(["terraform", role, "files"], [folder]);
      else if (imports.length > 0) this.set(["terraform", role, "files"], [`${folder}/imports.tf`]);
    }
    return { settings: this.settings, files, moves };
  }

  /** Terraform refuses a sensitive import ID, though it prints every ID in each plan. */
  private importCode(to: string, id: unknown): string {
    const code = codeOf(template(this.secrets.declare(id, "fleet.yaml", `${to.replace(/^\w+\./, "")}_id`)));
    return hasUnknown(id) ? `nonsensitive(${code})` : code;
  }

  private carriedIn(role: string): StateResource[] {
    return this.resources.filter((one) => this.places.get(one)?.role === role);
  }

  private addressOf(one: StateResource): string {
    return String(this.places.get(one)?.address);
  }

  private set(path: Path, value: unknown): void {
    this.settings = withValue(this.settings, path, value) as AnyMap;
  }

  /** What belongs in the second stack: what is on the cluster, what names any of that, and what only that names. */
  private onCluster(): Set<StateResource> {
    if (isData(this.reconciled.draft.cluster)) return new Set(this.resources);
    const targets = new Map([...this.resources, ...this.places.keys()].map((one) => [one, this.links.targetsOf(one)]));
    const users = (one: StateResource): StateResource[] =>
      [...targets].flatMap(([user, named]) => (named.has(one) ? user : []));
    const late = closure(
      [...targets.keys()].filter(
        (one) => one.type.startsWith("kubernetes_") || this.places.get(one)?.role === "addons",
      ),
      (one) => users(one).filter((user) => !this.places.has(user)),
    );
    for (const one of this.resources.filter(({ type }) => type === "aws_iam_policy"))
      if (users(one).length > 0 && users(one).every((user) => late.has(user))) late.add(one);
    return late;
  }

  /** Puts references in the place of IDs, key by key, wherever the stacks then differ in nothing else. */
  private linkSettings(): void {
    const { state } = this.reconciled.draft.cluster;
    const found: { path: Path; text: string; code: string }[] = [];
    mapLeaves(this.settings, (text, path) => {
      const link =
        typeof text === "string" &&
        this.links.find(text, path.filter((step) => typeof step === "string").join("."), { state });
      const isOfCluster = link && this.places.has(link.target) && link.attribute.startsWith("vpc_config");
      if (link && (this.resources.includes(link.target) || isOfCluster))
        found.push({ path, text: String(text), code: `${this.addressOf(link.target)}.${link.attribute}` });
    });
    const stubs = this.resources.reduce<unknown>(
      (all, one) =>
        withValue(all, [String(this.places.get(one)?.role), "resource", ...this.addressOf(one).split(".")], {}),
      {},
    );
    const synthesized = (settings: unknown): typeof this.stacks | undefined =>
      attempt(() => new Map(stacksFor(this.reconciled.draft.key, mergeValues(mapAt(settings), { terraform: stubs }))))
        .result;
    const textOf = (stacks: typeof this.stacks): string =>
      found.reduce(
        (all, { text, code }) => all.replaceAll(`\${${code}}`, () => text),
        JSON.stringify([...stacks]).replace(/basename\(\(([^()]*)\)\)/g, "$1"),
      );
    // A data source that names a resource is not read until the apply, which would leave the plan unknown.
    const lookUps = (stacks: typeof this.stacks): string =>
      JSON.stringify([...stacks.values()].map(({ data }) => data));

    const literal = found.length > 0 && synthesized(this.settings);
    const tryLinks = (group: typeof found): boolean => {
      const settings = group.reduce(
        (all, { path, code }) => mapAt(withValue(all, path, { $terraform: code })),
        this.settings,
      );
      const stacks = synthesized(settings);
      if (!literal || !stacks || textOf(stacks) !== textOf(literal) || lookUps(stacks) !== lookUps(literal))
        return false;
      [this.settings, this.stacks] = [settings, stacks];
      return true;
    };
    if (!literal || tryLinks(found)) return;
    const keyOf = ({ path }: { path: Path }): string =>
      `${path[0]} ${path.findLast((step) => typeof step === "string")}`;
    for (const group of groupBy(found, keyOf).values()) tryLinks(group);
  }

  /** The blocks of one stack, by their files. */
  private blocksOf(role: string, json: AnyMap): Map<string, Item[]> {
    const graph = new Graph(json);
    const files = new Map<string, Item[]>();
    const own = this.carriedIn(role);
    const neighbours = [...this.places].filter(([, place]) => place.role === role);
    // A file starts with what the rest of it refers to.
    const depths = new Map(own.map((one) => [one, closure([one], (next) => this.links.targetsOf(next)).size]));
    for (const one of own.toSorted((a, b) => Number(depths.get(a)) - Number(depths.get(b)))) {
      const from = this.addressOf(one);
      const dependsOn = new Set<string>();
      const link = (text: string, field: string): string | undefined => {
        const { target, attribute } = this.links.find(text, field, one) ?? {};
        const { role: other, address = "" } = (target && this.places.get(target)) ?? {};
        const [block = ""] = /^[^.]+\.[^.[]+/.exec(address) ?? [];
        // A module shows nothing of its resources, and a release nothing of its objects.
        const isOpaque = !address.startsWith(`${target?.type}.`);
        if (other !== role || !graph.add(from, block)) return undefined;
        if (isOpaque) dependsOn.add(block);
        return isOpaque ? undefined : `${address}.${attribute}`;
      };
      for (const [earlier, { address }] of neighbours) {
        const isRelease = earlier.type === "helm_release" && one.dependencies.includes(withoutKeys(earlier.address));
        const isAfter = AFTER.some(([types, pattern]) => types.test(one.type) && pattern.test(address));
        if ((isRelease || isAfter) && graph.add(from, address)) dependsOn.add(address);
      }
      const body = resourceBody(
        { type: one.type, values: this.valuesOf(one) },
        {
          link,
          declare: (value) => this.secrets.declare(value, "fleet.yaml", from.replace(/^\w+\./, "")),
          dependsOn,
          preventDestroy: HOLDS_DATA.test(one.type) && !this.isClustersKey(one),
        },
      );
      const [file = "main"] = FILES.find(([, types]) => types.test(one.type)) ?? [];
      getOrInsert(files, file, () => []).push({ header: resourceHeader(from), body });
    }

    const { local, types, key, waitsFor } = ANCHORS[role] ?? {};
    const anchors = [...blocksIn(json).keys()].filter((address) => types?.test(address));
    const earlier = own
      .map((one) => this.addressOf(one))
      .filter((address) => waitsFor?.test(address) && !anchors.some((anchor) => graph.leads(address, anchor)));
    const last = earlier.filter(
      (address) =>
        ![...earlier, ...anchors.slice(0, +(role === "infra"))].some(
          (other) => other !== address && graph.leads(other, address),
        ),
    );
    if (last.length > 0 && anchors.length > 0 && key !== undefined) {
      const header = `# The fleet file's "transform" waits for these, so they are made first and destroyed last.\nlocals`;
      const code = listCode(
        own.flatMap((one) =>
          last.includes(this.addressOf(one)) ? this.addressOf(one) + ("id" in one.values ? ".id" : "") : [],
        ),
      );
      getOrInsert(files, "main", () => []).unshift({ header, body: [{ name: String(local), code }] });
      this.set(["transform", key, "dependsOn"], [`local.${local}`]);
    }
    return files;
  }

  /** The key of the cluster's Secrets ends with the cluster, if the cluster's own module made it. */
  private isClustersKey({ module, values }: StateResource): boolean {
    const { cluster } = this.reconciled.draft;
    const arn = textAt(cluster.values, "encryption_config.provider.key_arn");
    return arn !== undefined && values.arn === arn && `${module}.`.startsWith(`${cluster.module}.`) && module !== "";
  }

  /** The old provider's default tags and labels become the resource's own, and so does its region. */
  private valuesOf(one: StateResource): AnyMap {
    const values = { ...one.values, ...carriedType(one.type).imported?.(one.values) };
    if (one.type.startsWith("google_") && "terraform_labels" in values && "labels" in values)
      return { ...values, labels: withValue(values.terraform_labels, ["goog-terraform-provisioned"], undefined) };
    if (!one.type.startsWith("aws_")) return values;
    const tags = unlessEmpty({ ...mapAt(values, "tags"), ...mapAt(values, "tags_all") }) ?? null;
    return { ...values, tags, region: otherRegion(one, this.settings) ?? null };
  }
}

/** What comes after what in a stack. */
class Graph {
  private readonly edges = new Map<string, Set<string>>();

  constructor(json: AnyMap) {
    for (const [address, path] of blocksIn(json)) {
      const edges = getOrInsert(this.edges, address, () => new Set());
      mapLeaves(mapsAt(json, path.slice(0, -1).join("."))[0]?.map[String(path.at(-1))], (leaf, [key]) => {
        for (const other of referencesIn(key === "depends_on" ? `\${${String(leaf)}}` : String(leaf))) edges.add(other);
      });
    }
  }

  leads(from: string, to: string): boolean {
    return closure([from], (address) => this.edges.get(address) ?? []).has(to);
  }

  /** Adds an edge, unless it would close a cycle. */
  add(from: string, to: string): boolean {
    if (this.leads(to, from)) return false;
    getOrInsert(this.edges, from, () => new Set()).add(to);
    return true;
  }
}
