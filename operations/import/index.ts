import { groupBy, mergeValues, type AnyMap } from "../../constructs/core/maps";
import { formatPath, isError, type Problem } from "../../constructs/core/problem";
import { count, quote, some } from "../../constructs/core/wording";
import { printFleet } from "../fleet-printer";
import { addValues, isChartValues, isKarpenterRelease, sortValues, importReleases, type Release } from "./release";
import { ImportDraft, LOST } from "./draft";
import { convertCluster, fleetOf, isClusterConfig } from "./eksctl";
import { noteUnused, readPaths, type Documents } from "./folders";
import { readGitOps } from "./gitops";
import { helmfileReleases, isHelmfile } from "./helmfile";
import { importManifests, isManifest, objectNodesIn } from "./manifests";
import { dropModuleOutputs, importModule } from "./karpenter-module";
import { importOperators, operatorBlocks } from "./operators";
import { Reader } from "./read";
import type { SourceNode } from "./source-node";
import { Placeholders, type PlaceholderValues } from "./placeholders";
import { autoModeBlock, checkBlocks, karpenterBlock } from "./validation";

export interface Imported {
  /** A whole fleet file if there are `clusters`, and else a block for a cluster. Absent when there is an error. */
  readonly yaml?: string;
  /** The names of the clusters that came from eksctl's files. */
  readonly clusters: readonly string[];
  /** The number of objects of each kind. */
  readonly objects: Readonly<
    Record<"NodePool" | "EC2NodeClass" | "NodeClass" | "NodeOverlay" | "add-on" | "release", number>
  >;
  /** Whether the files hold a setting that the result lacks. */
  readonly losesSettings: boolean;
  /** Whether `keelson check` will refuse the result. */
  readonly failsCheck: boolean;
  /** All that was changed, dropped or refused. */
  readonly problems: readonly Problem[];
}

const WHAT_IT_READS =
  "Give an eksctl ClusterConfig, Karpenter's manifests or chart values, or Helm releases from Helmfile, Flux, Argo CD or Terraform.";

/** Reads files and folders into a fleet file, or a part of one. `variables` fills their placeholders. */
export async function importPaths(
  paths: readonly string[],
  variables: PlaceholderValues = new Map(),
): Promise<Imported> {
  const problems: Problem[] = [];
  const [karpenter, autoMode] = [new ImportDraft("karpenter", problems), new ImportDraft("autoMode", problems)];
  const placeholders = new Placeholders(variables);
  const reader = new Reader(karpenter, placeholders);

  const documents = readPaths(karpenter, reader, paths);
  const configs = [...documents.named, ...documents.found].filter(isClusterConfig);
  const clusters = configs.map((config) => convertCluster(config, reader, problems));
  const operators = new ImportDraft("cluster", problems);
  const hasChart = importDocuments(karpenter, autoMode, reader, documents, (releases) =>
    importOperators(operators, placeholders, releases),
  );
  const hasKarpenter = hasChart || !karpenter.isEmpty;
  for (const draft of [karpenter, autoMode, ...clusters.flatMap((one) => [one, one.untyped])])
    placeholders.review(draft);

  const isEmpty =
    !problems.some(isError) && !hasKarpenter && autoMode.isEmpty && operators.isEmpty && clusters.length === 0;
  if (isEmpty)
    karpenter.refuse(
      undefined,
      "import/nothing-found",
      `There is nothing to import in ${paths.join(", ")}.`,
      WHAT_IT_READS,
    );
  for (const name of placeholders.unused) {
    const [message, fix] = [`No file has \${${name}}.`, "Check the name given to --set."];
    problems.unshift({ rule: "import/unused-variable", severity: "warning", path: [], message, fix });
  }
  if (hasKarpenter && !autoMode.isEmpty) {
    const fix = 'Keep one of the two blocks: "keelson check" refuses them on one cluster.';
    karpenter.changed(undefined, "The files hold objects both of Karpenter and of Auto Mode.", fix);
  }

  const blocks: AnyMap = mergeValues(
    hasKarpenter ? { karpenter: karpenterBlock(karpenter) } : {},
    autoMode.isEmpty ? {} : { autoMode: autoModeBlock(autoMode) },
    operatorBlocks(operators),
  );
  if (clusters.length === 0 && !problems.some(isError)) checkBlocks(blocks, [karpenter, autoMode], operators);
  const result = clusters.length > 0 && !problems.some(isError) ? fleetOf(clusters, blocks) : blocks;
  const isRefused = problems.some(isError);
  const namesIn = (draft: ImportDraft, key: string): string[] => Object.keys(draft.get(key) ?? {});
  const names = [karpenter, autoMode].flatMap((draft) =>
    ["nodePools", "nodeClasses"].flatMap((key) => namesIn(draft, key)),
  );
  return {
    yaml: isRefused ? undefined : printFleet(result),
    clusters: clusters.map(({ key }) => key),
    objects: {
      NodePool: namesIn(karpenter, "nodePools").length + namesIn(autoMode, "nodePools").length,
      EC2NodeClass: namesIn(karpenter, "nodeClasses").length,
      NodeClass: namesIn(autoMode, "nodeClasses").length,
      NodeOverlay: namesIn(karpenter, "nodeOverlays").length,
      "add-on": namesIn(operators, "addons").length,
      release: namesIn(operators, "releases").length,
    },
    losesSettings: problems.some(({ rule }) => rule === LOST),
    failsCheck: [karpenter, autoMode, operators, ...clusters].some((draft) => draft.failsCheck),
    // Notes on a result that is not printed would only bury the errors. Where nothing was found, they say why.
    problems: isRefused && !isEmpty ? problems.filter(isError) : dedupeNotes(problems, names),
  };
}

/** Fills the two drafts, and gives whether the files hold Karpenter's release, its values or its module. */
function importDocuments(
  karpenter: ImportDraft,
  autoMode: ImportDraft,
  reader: Reader,
  documents: Documents,
  importOthers: (releases: Release[]) => void,
): boolean {
  const manifests: SourceNode[] = [];
  const helmfiles: SourceNode[] = [];
  const values: SourceNode[] = [];
  const strays: SourceNode[] = [];
  const found = new Set(documents.found);
  for (const document of [...documents.named, ...found].filter((one) => !isClusterConfig(one))) {
    if (isManifest(document)) manifests.push(document);
    else if (isHelmfile(document)) helmfiles.push(document);
    else if (found.has(document)) strays.push(document);
    else if (isChartValues(document)) values.push(document);
    else
      karpenter.refuse(
        document,
        "import/unknown-document",
        "Keelson cannot tell what this document is.",
        WHAT_IT_READS,
      );
  }

  const { releases, rest } = readGitOps(karpenter, reader, manifests.flatMap(objectNodesIn));
  releases.push(...documents.releases, ...helmfileReleases(karpenter, helmfiles, reader));
  const hasRelease = importReleases(karpenter, releases);
  importOthers(releases.filter((release) => !isKarpenterRelease(release)));
  // A release names its own values files. Without one, the chart's values in a folder are known by their settings.
  const loose = hasRelease
    ? []
    : strays.filter((one) => one.at("settings", "clusterName").isGiven && reader.timesRead(one.source.file ?? "") < 2);
  if (loose.length > 1) {
    const fix = "Name the values files of one cluster, in the order in which Helm merges them.";
    karpenter.refuse(loose[1], "import/duplicate", "The folders hold several values files of Karpenter's.", fix);
  }
  for (const document of [...loose, ...values]) addValues(karpenter, document);
  const hasChart = hasRelease || loose.length + values.length > 0;
  importManifests(karpenter, autoMode, [...rest]);
  const [call, second] = documents.modules;
  if (second)
    karpenter.refuse(
      second,
      "import/duplicate",
      "This is a second call of Karpenter's module.",
      "Import one cluster at a time.",
    );
  if (call) dropModuleOutputs(karpenter, call);
  if (hasChart) sortValues(karpenter, { isFromRelease: hasRelease });
  if (call) importModule(karpenter, call);

  const unused = strays.filter((one) => !loose.includes(one)).map(({ source }) => source.file ?? "");
  noteUnused(
    karpenter,
    documents.passedOver.filter((file) => !reader.hasRead(file)),
    unused.filter((file) => reader.timesRead(file) < 2),
  );
  return hasChart || call !== undefined;
}

/** Joins the notes that differ only in their place, or in which of `names` they speak of. */
function dedupeNotes(problems: readonly Problem[], names: readonly string[]): Problem[] {
  const quoted = new Set(names.map(quote));
  const gist = ({ rule, message, fix }: Problem): string =>
    `${rule} ${message} ${fix}`.replace(/"[^"]*"/g, (text) => (quoted.has(text) ? "NAME" : text));
  return [...groupBy(problems, gist).values()].map(([first, ...others]) => {
    const placeOf = ({ file, line }: Problem): string => [file, line].filter(Boolean).join(":");
    const keyOf = (problem: Problem): string => `${placeOf(problem)} ${formatPath(problem.path)}`;
    const more = new Set([first, ...others].map(keyOf)).size - 1;
    if (more === 0) return first;
    return {
      ...first,
      message: `${first.message} The same holds in ${count(more, "more place")}: ${some(others.map(placeOf), first.line ? 3 : Infinity)}.`,
    };
  });
}
