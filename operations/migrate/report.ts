// report.md: the steps in order, and what becomes of each resource.
import { printable } from "../../constructs/core";
import type { MigrateResult } from "./index";

const code = (text: string): string => `\`${printable(text).replaceAll("`", "'")}\``;
const prose = (text: string): string => printable(text).replace(/[\\<>*`[\]]/g, "\\$&");

function section(title: string, lead: string, headings: string[], rows: string[][]): string[] {
  if (rows.length === 0) return [];
  const line = (cells: string[]): string =>
    `| ${cells.map((cell) => cell.replaceAll("|", "\\|").replaceAll("\n", " ")).join(" | ")} |`;
  return [`## ${title}`, lead, [headings, headings.map(() => "---"), ...rows].map(line).join("\n")];
}

type Result = Omit<MigrateResult, "problems">;

/** An old address, after the name of its state if there are several. */
const old = (state: string, address: string): string => `${state && `${prose(state)}: `}${code(address)}`;

export function reportOf(result: Result): string {
  const { clusters, moves, additions, stays, unmanaged, dropped, variables, notes } = result;
  const parts = [
    `# Moving ${clusters.map(prose).join(", ")} into Keelson`,
    ...(notes.length > 0 ? ["## Read this first", notes.map((note) => `- ${prose(note)}`).join("\n")] : []),
    "## Steps",
    steps(result)
      .map((step, index) => `${index + 1}. ${step}`)
      .join("\n"),
    ...section(
      "Secrets",
      "Each is a sensitive variable. Give it exactly the value that it has today, with any newline at its end. Those of `removed.tf` are for the old configuration.",
      ["Variable", "File", "Setting", "Value is in"],
      variables.map(({ name, file, setting, from }) => [code(name), code(file), code(setting), code(from)]),
    ),
    ...section(
      "What the first apply changes in place",
      "The state was compared with the synthesized stacks, offline. The plan has the last word.",
      ["Resource", "Changes"],
      moves
        .filter(({ changes }) => changes.length > 0)
        .map(({ state, from, changes }) => [old(state, from), prose(changes.join(", "))]),
    ),
    ...section(
      "What the first apply only records",
      "An import cannot read these arguments, so the plan may show them as changes. Any `timeouts` is one too.",
      ["Type", "Arguments"],
      Object.entries(result.unread)
        .map(([type, names]) => [code(type), prose(names.filter((name) => name !== "timeouts").join(", "))])
        .filter(([, names]) => names !== ""),
    ),
    ...section(
      "What the first apply adds",
      "Keelson makes these, and the old configuration has nothing like them.",
      ["Stack", "Resource"],
      additions.map(({ stack, address }) => [prose(stack), code(address)]),
    ),
    ...section(
      "What nothing will manage",
      "These keep running. Their block goes, and neither the fleet file nor `removed.tf` can describe them. To keep one, write a block for it and a `moved` block to that. If the module is your own, migrate again with `--editable`.",
      ["Resource", "Why it does not move"],
      unmanaged.map(({ state, address, why = "" }) => [old(state, address), prose(why)]),
    ),
    ...section(
      "What moves",
      "Each keeps its ID.",
      ["Resource", "Stack", "Becomes"],
      moves.map(({ state, from, stack, to }) => [old(state, from), prose(stack), code(to)]),
    ),
    ...section(
      "What stays behind",
      "The old configuration goes on managing these. Those with a new address have a block in `removed.tf`.",
      ["Resource", "New address", "Why"],
      stays.map(({ state, address, newAddress, why = "" }) => [
        old(state, address),
        newAddress ? code(newAddress) : "",
        prose(why),
      ]),
    ),
    ...section(
      "What is forgotten",
      "These stand for no cloud object. What they gave is written as a value, and a file that they made stays.",
      ["Resource"],
      dropped.map(({ state, address }) => [old(state, address)]),
    ),
  ];
  return `${parts.join("\n\n")}\n`;
}

function steps({ variables, removals, moves }: Result): string[] {
  const stacks = [...new Set(moves.map(({ stack }) => stack))].map(code).join(", then ");
  const each = removals.length > 1 ? "each" : "the";
  return [
    `Check that ${each} old configuration's plan is empty, save a copy of its state, and stop its automatic applies.`,
    "Put `fleet.yaml` and the clusters' folders into a Keelson project (`keelson init`), add a `backend`, and run `keelson check`.",
    ...(variables.length > 0 ? ["Set the variables under Secrets, as `TF_VAR_NAME` or in your workspace."] : []),
    ...removals.map(
      ({ state, file, blocks, isEmptied }) =>
        `On a branch of the old configuration${state && ` of ${prose(state)}`}, in one change, add ${code(file)} and delete ${
          isEmptied
            ? "every resource, module, data source and output. Keep the backend and the providers"
            : `${blocks.map(code).join(", ")}. Replace what referred to them with values or data sources`
        }. **Deleting a block without that file destroys its objects, and uninstalls a Helm release.**`,
    ),
    `Run \`terraform init\` and \`terraform plan\` on ${each} branch, and do not apply yet. Go on only if it adds, changes and destroys nothing.`,
    `Plan and apply ${stacks}: \`cdktf deploy '*'\`. Approve a plan only if it destroys and replaces nothing, and changes only what is listed below.`,
    `Plan ${each} branch again. It must still say \`0 to destroy\`. Apply it${removals.length > 1 ? ", and last any whose outputs the others read" : ""}.`,
    "Plan all again: none has changes. Delete each `imports.tf`, and any entry of `files` that names it.",
  ];
}
