// Reads a file, and fills in its ${VAR}s.
import { randomBytes } from "node:crypto";
import { readFileSync } from "node:fs";
import { mapText } from "../../constructs/core/maps";
import { KeelsonError } from "../../constructs/core/problem";
import { decode, readBytes } from "../../stacks/fleet/read/decode";
import { parseYamlDocuments } from "../../stacks/fleet/read/yaml";
import type { Draft } from "./draft";
import { Piece } from "./piece";

export type Variables = ReadonlyMap<string, string>;
/** Gives a file's documents, or none after saying why it cannot be read. */
export type Reader = (file: string) => Piece[];

export const VARIABLE = /\$\{([A-Za-z_]\w*)\}/g;
export const TEMPLATE_FIX =
  'Render it first, with "helm template", "helmfile build" or "helm get values", and import the result.';

export function readerFor(draft: Draft, variables: Variables, used: Set<string>): Reader {
  // A plain word stands in while the YAML is parsed: "${" breaks a flow map, and a value must never be read as YAML.
  const mark = `v${randomBytes(6).toString("hex")}`;
  const fill = (text: string): string =>
    text.replace(new RegExp(`${mark}(\\w+?)${mark}`, "g"), (_, name: string) => {
      used.add(name);
      return variables.get(name) ?? `\${${name}}`;
    });

  return (given) => {
    const file = given === "-" ? "standard input" : given;
    let text = "";
    try {
      text = decode(given === "-" ? readFileSync(0) : readBytes(file), file);
      return parseYamlDocuments(text.replace(VARIABLE, `${mark}$1${mark}`), file).map(
        (source) => new Piece({ ...source, data: mapText(source.data, fill) }),
      );
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      for (const problem of error.problems) {
        const isTemplate = /(^|[\s:])\{\{/m.test(text) && problem.rule !== "file/too-large";
        const fix = isTemplate
          ? `This looks like a template. ${TEMPLATE_FIX}`
          : problem.fix.replace(/, or start a project.*/, ".");
        draft.problems.push({ ...problem, message: fill(problem.message), fix });
      }
      return [];
    }
  };
}
