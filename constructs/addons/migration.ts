// Releases of the catalogue's charts as add-ons that install what runs today, under the roles that they have today.
import {
  isMap,
  isSame,
  listOf,
  mapAt,
  stepsTo,
  valueAt,
  withoutValue,
  withValue,
  type AnyMap,
  type Path,
} from "../core";
import { fullName } from "../kubernetes/helm/chart";
import { setName, setPath } from "../kubernetes/helm/schema";
import type { Installed } from "../kubernetes/installable";
import { textAt, withoutDefaults, type Check, type Draft, type Migration } from "../terraform/migration";
import { addonOfChart } from ".";
import { prometheusOperatorCrds } from "./catalogue/prometheus-operator-crds";
import type { AddonDefinition } from "./definition";
import { grantsOf, needsRole } from "./identity";
import { isAddon, type ResolvedAddon } from "./installable";
import {
  accountSettingsIn,
  companionsOf,
  derivedValues,
  IRSA_ANNOTATION,
  leafPaths,
  serviceAccountOf,
  type ChosenAddon,
} from "./plan";
import { addonSchema, type AddonSettings } from "./settings";

export const addonMigration: Migration = {
  refine: promoteReleases,
  waivable: { "addons/no-node": "It runs already, on nodes that this file does not describe." },
};

/** Keelson's values that only keep CRDs or a certificate, or say what the chart or the instance metadata would. */
const HARMLESS = /helm\.sh\/resource-policy$|^(keepTLSSecret|region|vpcId|vpcTags|enableSqsTerminationDraining)$/;

interface Release {
  readonly name: string;
  readonly namespace: string;
  readonly values: AnyMap;
}

/** The options that describe a release, where their defaults would not, or the reason why none do. */
const OPTIONS: Readonly<Record<string, (values: AnyMap) => AnyMap | string>> = {
  "aws-node-termination-handler": (values) =>
    values.enableSqsTerminationDraining
      ? "The add-on would make a queue beside the one that it has."
      : { mode: "metadata" },
  "ingress-nginx": (values) => {
    const type = valueAt(values, ["controller", "service", "type"]) ?? "LoadBalancer";
    // No values tell a load balancer's scheme for sure, and one more annotation can replace it.
    return type === "LoadBalancer" ? { chartDefaults: ["controller.service.annotations"] } : { serviceType: type };
  },
};

/** Tries each release as an add-on. One that `check` refuses as such stays a release. */
function promoteReleases(draft: Draft, check: Check): void {
  const { settings } = draft;
  const candidates = Object.entries(mapAt(settings.releases)).flatMap(([key, entry]) => {
    const { chart, repository } = mapAt(entry);
    const [, base = repository, name] = /^(?:(oci:.*)\/)?([^/]*)$/.exec(String(chart)) ?? [];
    const definition = name && addonOfChart(name, String(base).replace(/\/$/, ""));
    return definition ? [{ key, definition }] : [];
  });
  // Companions, and the controller that serves others' load balancers, come first.
  const rank = ({ intercepts, requires }: AddonDefinition): number =>
    intercepts?.includes("Service") ? 0 : requires ? 2 : 1;
  candidates.sort((a, b) => rank(a.definition) - rank(b.definition));

  const promoted = new Map<string, AnyMap>();
  const resolve = (): Installed<ResolvedAddon>[] | string => {
    const result = check();
    return typeof result === "string" ? result : (result as Installed[]).filter(isAddon);
  };
  for (const { key, definition } of candidates) {
    const { addons, releases } = settings;
    const entry = mapAt(releases, key);
    const made = addonsFor(draft, definition, key, entry);
    if (typeof made !== "string") {
      settings.addons = { ...mapAt(addons), ...made };
      settings.releases = withValue(releases, [key], undefined);
    }
    const resolved = typeof made === "string" ? made : resolve();
    if (typeof resolved === "string") {
      Object.assign(settings, { addons, releases });
      draft.note(`${key} stays under "releases", and is not the add-on ${definition.name}. ${resolved}`);
      continue;
    }
    promoted.set(definition.name, entry);
    draft.explain(["addons", definition.name], draft.originOf(["releases", key]));
  }
  if (promoted.size === 0) return;
  if (Object.keys(mapAt(settings.releases)).length === 0) delete settings.releases;

  // An add-on's values follow the other add-ons, so they are settled only now.
  const settled = resolve();
  for (const addon of typeof settled === "string" ? [] : settled)
    keepValues(draft, addon, promoted.get(addon.definition.name));
  const final = resolve();
  for (const addon of typeof final === "string" ? [] : final) {
    noteChanges(draft, addon, promoted.get(addon.definition.name));
    if (addon.granted !== "pod-identity") continue;
    for (const one of associationsOf(draft, addon.plan.namespace, serviceAccountOf(addon)))
      if (draft.take(one)) draft.amend(one, { tags: one.values.tags_all ?? one.values.tags });
  }
  const isScraped = valueAt(settings, ["karpenter", "values", "serviceMonitor", "enabled"]) !== undefined;
  if (settings.karpenter && !isScraped && mapAt(settings.addons)[prometheusOperatorCrds.name])
    draft.note("Karpenter gains a ServiceMonitor, unless you set karpenter.values.serviceMonitor.enabled to false.");
  draft.note(
    "Where Keelson would set a value that a release left to its chart, the add-on lists it under chartDefaults. Each keeps its role with its policies, which a newer chart may outgrow.",
  );
}

/** The add-on for an entry of `releases`, with any companion that it needs, or the reason why there is none. */
function addonsFor(draft: Draft, definition: AddonDefinition, key: string, entry: AnyMap): AnyMap | string {
  const { name = key, namespace = "default", version, timeout } = entry;
  const release = { name: String(name), namespace: String(namespace), values: mapAt(entry, "values") };
  const present = mapAt(draft.settings.addons);
  const options = OPTIONS[definition.name]?.(release.values) ?? {};
  if (definition.name in present) return "Another release of this chart is.";
  if (entry.skipCrds) return "It skips its CRDs, which the add-on installs.";
  if (typeof options === "string") return options;

  const chosen = { definition, settings: addonSchema(definition).parse({}) as AddonSettings };
  const { values, ...account } = accountSettings(draft, chosen, release, options);
  const addons: AnyMap = {
    [definition.name]: withoutDefaults(
      { releaseName: name, namespace, version, timeout, adopt: true, ...options, ...account, values },
      { releaseName: definition.name, namespace: draft.settings.autopilot ? undefined : definition.namespace },
    ),
  };
  const versioned = { definition, settings: { ...chosen.settings, version: String(version) } };
  for (const companion of companionsOf(versioned, { platform: "kubernetes" })) {
    const other = companion.definition.name;
    if (other in present) continue;
    if (companion.version === undefined) return `It needs ${other}, of which Keelson knows no version for this one.`;
    if (valueAt(values, ["crds", "enabled"]) === false) return `Something else installs what ${other} would.`;
    addons[other] = { adopt: true };
  }
  return addons;
}

/** The keys for the release's service account and role, and its values without what those keys now say. */
function accountSettings(draft: Draft, addon: ChosenAddon, release: Release, options: AnyMap): AnyMap {
  const { definition } = addon;
  const isGke = draft.settings.kind === "gke";
  let settings: AnyMap = {};
  let { values } = release;
  if (definition.serviceAccount === undefined) return { values };
  const wiring = accountSettingsIn(definition, release.values, isGke ? "gke" : "eks");
  // A chart annotates only an account that it makes.
  const isMade = !wiring.some(({ to }) => to.includes("existing"));
  for (const { from, to, value } of wiring.filter(({ from }) => isMade || !from.includes("annotations"))) {
    settings = withValue(settings, to, value) as AnyMap;
    values = withoutValue(values, from);
  }
  const { existing, name = chartAccount(definition, release) } = mapAt(settings.serviceAccount);
  settings.serviceAccount = withoutDefaults({ name, existing }, { name: definition.serviceAccount.name });
  if (settings.roleArn ?? settings.googleServiceAccount) return { ...settings, values };

  const [association] = associationsOf(draft, release.namespace, name);
  const isAnnotated = ["kubernetes_service_account", "kubernetes_service_account_v1"]
    .flatMap((type) => draft.find(type, { id: `${release.namespace}/${String(name)}` }))
    .some((one) => valueAt(one.values, ["metadata", 0, "annotations", IRSA_ANNOTATION]));
  if (association) return { ...settings, identity: "pod-identity", roleArn: association.values.role_arn, values };
  if (existing && isAnnotated) return { ...settings, identity: "irsa", values };
  // It has its credentials from elsewhere, such as its node, and a new role would take their place.
  const described = { definition, settings: { ...addon.settings, ...options } };
  const wouldGetRole = needsRole(described) || grantsOf(described).length > 0 || definition.name === "external-dns";
  return { ...settings, identity: wouldGetRole ? "none" : undefined, values };
}

/** The name that a chart gives its service account when no value does. */
function chartAccount({ chart, serviceAccount }: AddonDefinition, { name, values }: Release): string | undefined {
  const full = fullName({ releaseName: name, overrides: values }, chart.name);
  const isFixed = chart.name === "keda" || !serviceAccount?.name.includes(chart.name);
  if (isFixed) return serviceAccount?.name;
  if (valueAt(values, [...stepsTo(serviceAccount?.at ?? ""), "create"]) === false) return "default";
  switch (chart.name) {
    case "kube-prometheus-stack":
      return `${full.slice(0, 26).replace(/-$/, "")}-prometheus`;
    case "cluster-autoscaler": {
      const short = textAt(values, "nameOverride") ?? `${textAt(values, "cloudProvider") ?? "aws"}-${chart.name}`;
      return values.fullnameOverride ? full : name === short ? short : `${name}-${short}`;
    }
    default:
      return serviceAccount?.name.replace(chart.name, full);
  }
}

function associationsOf(draft: Draft, namespace: string, account: unknown): ReturnType<Draft["find"]> {
  const where = { cluster_name: draft.name, namespace, service_account: account };
  return draft.find("aws_eks_pod_identity_association", where);
}

/** Keeps Keelson's own values off a release that ran without them, and drops those of its values that Keelson derives. */
function keepValues(draft: Draft, addon: Installed<ResolvedAddon>, release?: AnyMap): void {
  if (release === undefined) return;
  const { name } = addon.definition;
  const { values: given, ...settings } = mapAt(draft.settings.addons, name);
  const derived = derivedValues(addon, addon.cluster);
  const isHarmless = (path: Path): boolean => HARMLESS.test(path.join("."));
  const chartDefaults = additionsIn(derived, given, isHarmless).filter((path) => !isHarmless(path));
  const values = leafPaths(derived)
    .filter((path) => isSame(valueAt(derived, path), valueAt(given, path)))
    .reduce(withoutValue, mapAt(given));
  const paths = [...addon.settings.chartDefaults.map(setPath), ...chartDefaults];
  const isCovered = (path: Path): boolean =>
    paths.some((one) => one.length < path.length && isSame(one, path.slice(0, one.length)));
  mapAt(draft.settings.addons)[name] = {
    ...settings,
    // Keelson's tolerations would replace the chart's, and let its pods onto nodes that they avoid today.
    ...(addon.placement.tolerations.length > 0 && { tolerations: [] }),
    ...withoutDefaults({ chartDefaults: paths.filter((path) => !isCovered(path)).map(setName), values }),
  };
}

function noteChanges(draft: Draft, addon: Installed<ResolvedAddon>, release?: AnyMap): void {
  const { definition, plan } = addon;
  if (release === undefined)
    return draft.note(
      `The add-on ${definition.name} ${plan.chart.version} takes over the CRDs of the chart that needs it.`,
    );
  const account = stepsTo(definition.serviceAccount?.at ?? "");
  const added = leafPaths(addon.values)
    .filter((path) => valueAt(release.values, path) === undefined)
    // These two say what the chart did anyway.
    .filter((path) => !["create", "name"].some((key) => isSame(path, [...account, key])));
  const repository = textAt(release, "repository")?.replace(/\/$/, "") ?? plan.chart.repository;
  const changes = [
    added.length > 0 &&
      `gains the values ${listOf(
        added.map((path) => path.join(".")),
        "and",
      )}, which may restart its pods`,
    repository !== plan.chart.repository && `gets the same chart from ${plan.chart.repository}`,
    definition.templatedCrds &&
      valueAt(addon.values, stepsTo(definition.templatedCrds.at)) !== false &&
      "leaves its CRDs to a release of their own, which keeps them",
    release.wait === false && "must be ready before the apply goes on",
  ].filter(Boolean);
  if (changes.length > 0) draft.note(`As an add-on, ${plan.releaseName} ${changes.join(". It ")}.`);
}

/** The paths that `values` has and `given` lacks, each as short as it can be without covering one that `isApart`. */
function additionsIn(values: unknown, given: unknown, isApart: (path: Path) => boolean, above: Path = []): Path[] {
  return Object.entries(mapAt(values)).flatMap(([key, value]) => {
    const [path, old] = [[...above, key], valueAt(given, [key])];
    const holdsOneApart = leafPaths(value, path).some(isApart);
    if (old === undefined && (isApart(path) || !holdsOneApart)) return [path];
    return old === undefined || isMap(old) ? additionsIn(value, old, isApart, path) : [];
  });
}
