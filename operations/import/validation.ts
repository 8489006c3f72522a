// Holds the draft against the schema and rules that `keelson check` will use, and points at the user's own lines.
import * as z from "zod";
import { EKS_VERSIONS } from "../../constructs/aws/eks/fields";
import { roleName } from "../../constructs/aws/fields";
import { valueAt, withValue, type AnyMap } from "../../constructs/core/maps";
import { parseSpec } from "../../constructs/core/parse";
import { isError, type Problem } from "../../constructs/core/problem";
import { UNKNOWN_TEXT } from "../../constructs/core/tokens";
import { listOf, quote } from "../../constructs/core/wording";
import { autoModePoolsSchema } from "../../constructs/karpenter/auto-mode/schema";
import { checkNodePools } from "../../constructs/karpenter/node-pools/rules";
import { aliasOf } from "../../constructs/karpenter/node-pools/rules/subject";
import { karpenterSchema, type KarpenterSpec } from "../../constructs/karpenter/schema";
import { checkFleet } from "../../stacks/fleet/check";
import { coerceUntypedScalars, withRawScalars } from "../../stacks/fleet/scalars";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";

/** The finished `karpenter:` block, unless something stands in its way. */
export function karpenterBlock(draft: ImportDraft): AnyMap | undefined {
  const result = validated(draft, karpenterSchema);
  if (result === undefined) return undefined;
  noteRules(draft, result.spec);
  return inOrderOf(karpenterSchema, { ...nodeRole(draft, result.spec), ...result.input });
}

/** The finished `autoMode:` block. */
export function autoModeBlock(draft: ImportDraft): AnyMap | undefined {
  const result = validated(draft, autoModePoolsSchema);
  return result && inOrderOf(autoModePoolsSchema, result.input);
}

/**
 * Checks blocks that came without a cluster, on one that exists and suits them: in the region that they name, and of the
 * newest version on which the least is wrong.
 */
export function checkBlocks(blocks: AnyMap, pools: readonly ImportDraft[], operators: ImportDraft): void {
  const region = /\b([a-z]{2}(-gov)?-(north|south|east|west|central)+-\d)[a-z]?\b/.exec(JSON.stringify(blocks))?.[1];
  const cluster = {
    kind: "eks",
    existing: true,
    name: { $variable: "name" },
    region: region ?? "us-east-1",
    ...blocks,
  };
  const errorsIn = (problems?: readonly Problem[]): number => problems?.filter(isError).length ?? Infinity;
  let best: Problem[] | undefined;
  for (const kubernetesVersion of Object.keys(EKS_VERSIONS).reverse()) {
    const data = { version: 1, variables: { name: {} }, clusters: { cluster: { ...cluster, kubernetesVersion } } };
    const found = checkFleet({ data, folder: "." }).problems.filter(({ path }) => String(path[2]) in blocks);
    if (errorsIn(found) < errorsIn(best)) best = found;
    if (errorsIn(best) === 0) break;
  }
  const said = new Set(operators.problems.map(({ rule }) => rule));
  for (const problem of best ?? []) {
    const own = pools.find(({ key }) => key === problem.path[2]);
    if (own === undefined) operators.checked(operators.originOf(problem.path.slice(2)), problem);
    else if (isError(problem) && !(own.failsCheck && said.has(problem.rule)))
      own.checked(own.originOf(problem.path.slice(3)), problem);
  }
}

function inOrderOf({ shape }: z.ZodObject, block: AnyMap): AnyMap {
  return Object.fromEntries(Object.keys(shape).flatMap((key) => (block[key] === undefined ? [] : [[key, block[key]]])));
}

function validated<Spec>(draft: ImportDraft, blockSchema: z.ZodType<Spec>): { input: AnyMap; spec: Spec } | undefined {
  const { key } = draft;
  const schema = z.strictObject({ [key]: blockSchema });
  const parts = [...new SourceNode({ data: draft.block, folder: "." }).walk()];
  // The reader refuses this key, but a name or a variable can still become one.
  for (const { path } of parts.filter((part) => part.path.at(-1) === "__proto__")) {
    draft.refuse(draft.originOf(path), "file/forbidden-key", '"__proto__" cannot be a name or a key.', "Rename it.");
  }
  if (draft.problems.some(isError)) return undefined;

  const source = draft.asSource();
  const layers = [{ at: [], settings: source.data as AnyMap }];
  const free = coerceUntypedScalars(source, layers, {
    [key]: draft.block.values ? { values: draft.block.values } : {},
  });
  const coerced = { [key]: { ...draft.block, ...(valueAt(free.coerced, [key]) as AnyMap) } };
  const { input, spec, problems } = withRawScalars(source, layers, coerced, (given) => ({
    input: given as AnyMap,
    ...parseSpec(schema, given),
  }));
  let kept = input;
  // The files were read as Helm reads them, so no value has two readings.
  for (const problem of [...free.problems.filter((one) => !isError(one)), ...problems]) {
    const piece = draft.originOf(problem.path.slice(1));
    if (problem.rule !== "schema/unknown-key") draft.report(piece, problem);
    else {
      kept = withValue(kept, problem.path, undefined) as AnyMap;
      const fix = problem.fix.startsWith("Did you mean") ? problem.fix : "";
      draft.dropped(
        piece,
        `${quote(problem.path.at(-1))} is no field here, and is left out as the API server would drop it.`,
        fix,
      );
    }
  }
  if (draft.problems.some(isError)) return undefined;

  return { input: kept[key] as AnyMap, spec: spec[key] as Spec };
}

/** What the rules find does not stop an import: the block is true to the files, and may be only a part. */
function noteRules(draft: ImportDraft, { nodePools, nodeClasses, version }: KarpenterSpec): void {
  // The block has no cluster yet.
  const cluster = { name: UNKNOWN_TEXT, kubernetesVersion: UNKNOWN_TEXT, identity: "pod-identity" as const };
  for (const problem of checkNodePools({ nodePools, nodeClasses, karpenterVersion: version, cluster }))
    draft.checked(draft.originOf(problem.path), problem);
  for (const [name, nodeClass] of Object.entries(nodeClasses)) {
    const limit = valueAt({ al2: "up to 1.32", windows2025: "from 1.35 on" }, [aliasOf(nodeClass)?.family ?? ""]);
    if (typeof limit !== "string") continue;
    draft.report(draft.originOf(["nodeClasses", name, "amiSelectorTerms"]), {
      severity: "warning",
      rule: "karpenter/no-such-image",
      message: `${quote(nodeClass.amiSelectorTerms[0]?.alias)} has images only for Kubernetes ${limit}.`,
      fix: 'On another version, "keelson check" will refuse it and name an alias that fits.',
    });
  }
}

/** Nodes join only under the role that Keelson manages, so the classes' one role becomes that role. */
function nodeRole(draft: ImportDraft, { nodeClasses, nodeRoleName, nodeRoleArn }: KarpenterSpec): AnyMap {
  const withRole = Object.entries(nodeClasses).filter(([, { role }]) => role !== undefined);
  const [role, ...others] = new Set(withRole.map(([, nodeClass]) => nodeClass.role));
  if (role === undefined) return {};
  const piece = draft.originOf(["nodeClasses", withRole[0]?.[0] ?? "", "role"]);
  const own = nodeRoleName ?? nodeRoleArn?.split("/").at(-1);
  if (own === role && others.length === 0) return {};
  if (own !== undefined || others.length > 0 || parseSpec(roleName, role).problems.length > 0) {
    const message = `The classes keep ${listOf([role, ...others], "and")} as their roles, which Keelson does not make or let into the cluster.`;
    draft.changed(piece, message, 'Name one in "nodeRoleArn". Any other needs an access entry of your own.');
    return {};
  }
  draft.changed(
    piece,
    `${quote(role)} is now also nodeRoleName: Keelson makes that role, and lets it into the cluster.`,
    'If it exists already, put its ARN in "nodeRoleArn" instead, with "createAccessEntry: false" if it has an entry.',
  );
  return { nodeRoleName: role };
}
