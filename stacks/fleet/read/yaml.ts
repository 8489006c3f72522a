import { dirname } from "node:path";
import { parseEvents, YAMLException, type Event } from "js-yaml";
import type { Path } from "../../../constructs/core/path";
import { refusal } from "../../../constructs/core/problem";
import { Composer, type Dialect, type Node } from "./compose";
import { decode, tooLarge } from "./decode";
import { LIMITS } from "./limits";
import type { FleetSource } from "./source";

/** Parses YAML or JSON, one source a document. Empty documents are left out. Bad input throws a KeelsonError. */
export function parseYamlDocuments(content: Buffer | string, file: string, dialect: Dialect = "fleet"): FleetSource[] {
  const text = decode(content, file);
  const composer = new Composer(text, eventsOf(text, file), file, dialect);
  const documents = composer.documents().filter(({ value }) => value !== null);
  if (documents.reduce((sum, { values }) => sum + values, 0) > LIMITS.values) {
    throw tooLarge(`expands to over ${LIMITS.values} values`, file);
  }
  return documents.map((root) => ({
    data: root.value,
    file,
    folder: dirname(file),
    locate: (path) => ({ line: composer.lineOf(follow(root, path).node.offset) }),
    spelling(path) {
      const { node, isReached } = follow(root, path);
      return isReached ? node.spelling : undefined;
    },
  }));
}

function follow(root: Node, path: Path): { node: Node; isReached: boolean } {
  let node = root;
  for (const step of path) {
    const child = node.children?.get(step);
    if (child === undefined) return { node, isReached: false };
    node = child;
  }
  return { node, isReached: true };
}

function eventsOf(text: string, file: string): Event[] {
  const mark = /[\n,[{]|[-:?] /g;
  for (let marks = 0; mark.test(text);) {
    if (++marks > LIMITS.marks) throw tooLarge(`has over ${LIMITS.marks} lines, keys and entries`, file);
  }
  try {
    return parseEvents(text, { maxDepth: LIMITS.depth + 2 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    const line = (error.mark?.line ?? 0) + 1;
    if (error.reason.includes("maxDepth")) throw tooLarge(`nests deeper than ${LIMITS.depth} levels`, file, line);
    throw refusal("file/syntax", `This is not valid YAML or JSON: ${error.reason}.`, syntaxFix(text, line), {
      file,
      line,
    });
  }
}

function syntaxFix(text: string, line: number): string {
  const nearby = text.split("\n", line).slice(-2).join("\n");
  if (/^(<{7}|={7}|>{7})/m.test(text)) return "Finish the merge: the file still has conflict markers.";
  if (/^ *\t/m.test(nearby)) return "Indent with spaces, not tabs.";
  if (/^ *\u00a0|:\u00a0/m.test(text)) return "Replace the no-break spaces, which a web page gives, with plain ones.";
  if (/^```/m.test(text)) return "Remove the lines of backticks, which belong to the page that this was copied from.";
  if (/^\s*\/[/*]/m.test(text)) return 'Start a comment with "#": "//" is neither YAML nor JSON.';
  return 'Check the indentation and brackets on this line and above it. Text that holds ": " or starts with a symbol needs quotes.';
}
