import { isError, type Problem } from "../../constructs/core/problem";
import { addValues, isChartValues, sortValues } from "./chart-values";
import { Draft } from "./draft";
import { importHelmfiles, isHelmfile } from "./helmfile";
import { importManifests, isManifest } from "./manifests";
import type { Piece } from "./piece";
import { printBlock } from "./print";
import { readerFor, type Variables } from "./read";
import { reviewed } from "./review";

export interface Imported {
  /** The `karpenter:` block as YAML. Absent when there is an error. */
  readonly block?: string;
  readonly pools: number;
  readonly classes: number;
  /** All that was changed, dropped or refused. */
  readonly problems: readonly Problem[];
}

const WHAT_IT_READS = "Give NodePool and EC2NodeClass manifests, a Helmfile, or values of Karpenter's chart.";

export function importKarpenter(files: readonly string[], variables: Variables): Imported {
  const draft = new Draft();
  const used = new Set<string>();
  const read = readerFor(draft, variables, used);

  const [manifests, helmfiles, values]: [Piece[], Piece[], Piece[]] = [[], [], []];
  for (const document of files.flatMap((file) => read(file))) {
    if (isManifest(document)) manifests.push(document);
    else if (isHelmfile(document)) helmfiles.push(document);
    else if (isChartValues(document)) values.push(document);
    else draft.refuse(document, "import/unknown-document", "Keelson cannot tell what this document is.", WHAT_IT_READS);
  }

  const hasRelease = importHelmfiles(draft, helmfiles, read);
  for (const document of values) addValues(draft, document);
  const hasChart = hasRelease || values.length > 0;
  if (hasChart) sortValues(draft, { isFromRelease: hasRelease });
  importManifests(draft, manifests);

  if (!draft.problems.some(isError)) {
    if (!hasChart && Object.keys(draft.block).length === 0) {
      draft.refuse(
        undefined,
        "import/nothing-found",
        `There is nothing of Karpenter's in ${files.join(", ")}.`,
        WHAT_IT_READS,
      );
    }
    for (const name of [...variables.keys()].filter((one) => !used.has(one))) {
      draft.report(undefined, {
        rule: "import/unused-variable",
        severity: "warning",
        message: `No file has \${${name}}.`,
        fix: "Check the name given to --set.",
      });
    }
  }

  const block = reviewed(draft);
  const sizeOf = (key: string): number => Object.keys(draft.get(key) ?? {}).length;
  // Notes on a block that is not printed would only bury the errors.
  const problems = block ? draft.problems : draft.problems.filter(isError);
  return { block: block && printBlock(block), pools: sizeOf("nodePools"), classes: sizeOf("nodeClasses"), problems };
}
