// The rules that compare the things on one cluster, for constructs. A fleet file runs them on its cluster as a whole.
import type { AddonsSpec } from "..";
import { argoCdSchema } from "../delivery";
import { knownEksCluster, type EksSite } from "../on-eks";
import type { ChosenAddon, KnownCluster } from "../plan";
import type { WorkloadRoleSpec } from "../workload-roles/schema";
import type { Problem } from "../../core/problem";
import type { KarpenterSpec } from "../../karpenter/schema";
import { eksNodeSources } from "../node-sources";
import { stepsOf } from "../../kubernetes/order/steps";
import type { HelmReleaseSpec, ManifestsSpec } from "../../kubernetes/helm/schema";
import { addonSetRules } from ".";
import { argoNotInstalled } from "./argo-not-installed";
import { cannotWait } from "./cannot-wait";
import type { AddonSetSubject } from "./subject";
import { earlierObjects } from "../earlier-objects";
import { twoOwners as objectWithTwoOwners } from "../../kubernetes/order/rules/two-owners";
import { runRules } from "../../core/rule";

interface Waiting {
  /** The add-ons that it waits for and that Argo CD delivers. */
  readonly dependsOn: readonly string[];
}

interface Sections {
  karpenter: KarpenterSpec;
  addons: ChosenAddon;
  workloadRoles: WorkloadRoleSpec;
  releases: HelmReleaseSpec & Waiting;
  manifests: ManifestsSpec & Waiting;
}

/** What one construct puts on a cluster, and where that would stand in a fleet file. */
export type Contribution = {
  [Section in keyof Sections]: { readonly section: Section; readonly spec: Sections[Section] };
}[keyof Sections];

/** A contribution under its construct's path. */
export type ClusterComponent = Contribution & { readonly key: string };

/** Paths start with a component's section and key. Argo CD may come from anywhere, and the order is the user's. */
export function checkClusterComponents(components: readonly ClusterComponent[], site?: EksSite): Problem[] {
  const specsIn = <Section extends keyof Sections>(section: Section): [string, Sections[Section]][] =>
    components.filter((one) => one.section === section).map(({ key, spec }) => [key, spec as Sections[Section]]);

  const chosen = specsIn("addons").map(([key, addon]) => ({ ...addon, key }));
  const karpenterPaths = specsIn("karpenter").map(([key]) => ["karpenter", key]);
  const karpenter = specsIn("karpenter")[0]?.[1];
  const cluster: KnownCluster = site ? knownEksCluster(site) : { platform: "kubernetes", existing: true };
  const capacity = site?.facts.capacity;
  const spec: AddonSetSubject["spec"] & Parameters<typeof stepsOf>[0] = {
    addons: Object.fromEntries(chosen.map(({ definition, settings }) => [definition.name, settings])) as AddonsSpec,
    delivery: "helm",
    argoCd: argoCdSchema.parse({}),
    workloadRoles: Object.fromEntries(specsIn("workloadRoles")),
    releases: Object.fromEntries(specsIn("releases")),
    manifests: Object.fromEntries(specsIn("manifests")),
  };
  const nodes = capacity && eksNodeSources(capacity.nodeGroups, karpenter);
  const subject = { spec, chosen, cluster, site, nodes, karpenterPaths };
  const earlier = earlierObjects(spec, { chosen, cluster, karpenter });
  // A release that does not wait for an add-on may come before it.
  const waiting = Object.fromEntries(specsIn("releases").filter(([, { dependsOn }]) => dependsOn.length > 0));
  return [
    ...runRules(
      addonSetRules.filter((rule) => rule !== argoNotInstalled && rule !== cannotWait),
      subject,
    ),
    ...runRules([cannotWait], { ...subject, spec: { ...spec, releases: waiting } }),
    ...runRules([objectWithTwoOwners], { steps: stepsOf(spec), earlier, builtIn: [], existing: true }),
  ];
}
