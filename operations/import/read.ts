// Reads files into documents whose placeholders are filled.
import { randomBytes } from "node:crypto";
import { resolve } from "node:path";
import { nameOfInput, readInput, decode } from "../../constructs/core/files";
import { mapText } from "../../constructs/core/maps";
import { KeelsonError, type Problem } from "../../constructs/core/problem";
import { parseKubernetesFile } from "../../constructs/kubernetes/files";
import type { Draft } from "./draft";
import { Piece } from "./piece";
import type { Placeholders, Variables } from "./placeholders";

export const TEMPLATE_FIX =
  'Render it first, with "helm template", "helmfile build" or "helm get values", and import the result.';

/** The placeholders that would break a flow map, or be read as one. */
const BRACED = /\$\{[^{}\n"'\\]{1,300}\}|\{\{ *(?!(?:end|else)\b)\.?[\w.-]{1,200} *\}\}/g;

/** Each method gives nothing for input that cannot be read, after saying why. */
export class Reader {
  private readonly opened = new Map<string, number>();

  constructor(
    private readonly draft: Draft,
    private readonly placeholders: Placeholders,
  ) {}

  hasRead(file: string): boolean {
    return this.timesRead(file) > 0;
  }

  timesRead(file: string): number {
    return this.opened.get(resolve(file)) ?? 0;
  }

  /** A file's text, without counting it as read. */
  peek(file: string): string | undefined {
    return this.attempt(() => decode(readInput(file), nameOfInput(file)));
  }

  text(file: string): string | undefined {
    this.opened.set(resolve(file), this.timesRead(file) + 1);
    return this.peek(file);
  }

  /** The documents of a file. `terraform` holds the variables of a Terraform template, if it is one. */
  documents(file: string, terraform?: Variables): Piece[] {
    return this.parse(this.text(file) ?? "", file).map((document) => this.fill(document, terraform));
  }

  fill(document: Piece, terraform?: Variables): Piece {
    return this.placeholders.fill(this.draft, document, terraform);
  }

  /** The documents in a piece of text that is itself YAML. */
  embedded(piece: Piece): Piece[] {
    const { file = "", locate } = piece.source;
    return this.parse(piece.text ?? "", file, (locate?.(piece.path).line ?? 1) - 1);
  }

  /** Documents as they are written, from text that stands `offset` lines down in a file. */
  parse(text: string, file: string, offset = 0): Piece[] {
    // A plain word stands in for each placeholder while the YAML is parsed.
    const mark = `v${randomBytes(6).toString("hex")}`;
    const written = [...new Set(text.match(BRACED))];
    const numbers = new Map(written.map((one, index) => [one, index]));
    const marked = text.replace(BRACED, (one) => `${mark}${numbers.get(one)}${mark}`);
    const marks = new RegExp(`${mark}(\\d+?)${mark}`, "g");
    const restore = (part: string): string => part.replace(marks, (_, index: string) => written[Number(index)] ?? "");

    const sources = this.attempt(
      () => parseKubernetesFile(marked, nameOfInput(file)),
      ({ rule, message, fix, line }) => ({
        message: restore(message),
        fix:
          /(^|[\s:])(\{\{|%\{)/m.test(text) && rule !== "file/too-large"
            ? `This looks like a template. ${TEMPLATE_FIX}`
            : fix,
        line: line && line + offset,
      }),
    );
    return (sources ?? []).map(
      (source) =>
        new Piece({
          ...source,
          data: mapText(source.data, restore),
          locate: (path) => ({ line: (source.locate?.(path).line ?? 1) + offset }),
        }),
    );
  }

  private attempt<Result>(read: () => Result, reword?: (problem: Problem) => Partial<Problem>): Result | undefined {
    try {
      return read();
    } catch (error) {
      if (!(error instanceof KeelsonError)) throw error;
      for (const problem of error.problems) {
        const fix = problem.fix.replace(/, or start a project.*/, ".");
        this.draft.problems.push({ ...problem, fix, ...reword?.(problem) });
      }
      return undefined;
    }
  }
}
