// The one YAML reader. It builds data from the parser's events, and notes where each value stands and how it was typed.
import { dirname } from "node:path";
import {
  CORE_SCHEMA,
  EVENT_ID,
  getScalarValue,
  parseEvents,
  SCALAR_STYLE,
  YAMLException,
  type Event,
  type ScalarEvent,
} from "js-yaml";
import { decode, LIMITS, tooLarge } from "./files";
import { isMap } from "./maps";
import { attempt, KeelsonError, refusal, type Path } from "./problem";
import { quote } from "./wording";

/**
 * `fleet` is YAML 1.2, for Keelson's own files. `kubernetes` parses as Helm, kubectl and eksctl do. `applied` does too,
 * for text that they have accepted already, so it allows duplicate keys and tags.
 */
type Dialect = "fleet" | "kubernetes" | "applied";

export interface YamlDocument {
  readonly data: unknown;
  readonly file: string;
  readonly folder: string;
  /** What counts towards the limits. The bytes and the marks are those of the whole file. */
  readonly size: Readonly<Record<"bytes" | "marks" | "values" | "characters", number>>;
  /** Where a value stands, or its nearest parent when the file lacks it. */
  locate(path: Path): { readonly line: number };
  /** An unquoted value as it was typed: `1.30`, not 1.3. */
  spelling(path: Path): string | undefined;
}

/** The documents in text from a state, a stack or a cluster. There are none if it is not YAML. */
export function parseAppliedYaml(text: string): unknown[] {
  const { result = [] } = attempt(() => parseYamlDocuments(text, "", "applied"));
  return result.map(({ data }) => data);
}

/** Parses YAML or JSON. Empty documents are left out. Bad input throws a KeelsonError. */
export function parseYamlDocuments(content: Buffer | string, file: string, dialect: Dialect): YamlDocument[] {
  const { text, events, marks } = eventsOf(decode(content, file), file);
  const composer = new Composer(text, events, file, dialect);
  const documents = composer.documents().filter(({ value }) => value !== null);
  if (documents.reduce((sum, { values }) => sum + values, 0) > LIMITS.values) {
    throw tooLarge(`expands to over ${LIMITS.values} values`, file);
  }
  return documents.map((root) => ({
    data: root.value,
    file,
    folder: dirname(file),
    size: { bytes: content.length, marks, values: root.values, characters: root.characters },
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

/**
 * YAML 1.2 wants each line inside brackets or quotes indented past its key, and go-yaml ignores the indentation there.
 * So such a line is indented, which changes no value and no line number, and its document is parsed again.
 */
function eventsOf(original: string, file: string): { text: string; events: Event[]; marks: number } {
  const mark = /[\n,[{]|[-:?] /g;
  let marks = 0;
  while (mark.test(original)) {
    if (++marks > LIMITS.marks) throw tooLarge(`has over ${LIMITS.marks} lines, keys and entries`, file);
  }
  // An under-indented line may also mean an unclosed bracket or quote. Its error is kept until a closing one is found.
  let leftOpen: Fault | undefined;
  for (let text = original, from = 0, parsed = 0; ;) {
    const result = tryParse(text, from);
    if (Array.isArray(result)) {
      if (from === 0) return { text, events: result, marks };
      from = 0;
      continue;
    }
    const { reason, offset } = result;
    const start = text.lastIndexOf("\n", offset - 1) + 1;
    if (reason !== "deficient indentation" || offset >= text.length || (parsed += offset - from) > LIMITS.reparsed)
      throw syntaxError(text, leftOpen ?? result, file);
    text = `${text.slice(0, start)}${INDENT}${text.slice(start)}`;
    leftOpen = /[\]}]/.test(text.charAt(offset + INDENT.length)) ? undefined : (leftOpen ?? result);
    from = text.lastIndexOf("\n---\n", start) + 1;
  }
}

const INDENT = " ".repeat(64);

interface Fault {
  readonly reason: string;
  readonly offset: number;
}

function tryParse(text: string, from: number): Event[] | Fault {
  try {
    return parseEvents(text.slice(from), { maxDepth: LIMITS.depth + 2 });
  } catch (error) {
    if (!(error instanceof YAMLException)) throw error;
    return { reason: error.reason, offset: from + (error.mark?.position ?? 0) };
  }
}

function syntaxError(text: string, { reason, offset }: Fault, file: string): KeelsonError {
  const line = text.slice(0, offset).split("\n").length;
  if (reason.includes("maxDepth")) return tooLarge(`nests deeper than ${LIMITS.depth} levels`, file, line);
  return refusal("file/syntax", `This is not valid YAML or JSON: ${reason}.`, syntaxFix(text, line), { file, line });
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

/** A value with its place in the text. */
interface Node {
  readonly value: unknown;
  readonly offset: number;
  /** An unquoted value's own text. */
  readonly spelling?: string;
  readonly children?: ReadonlyMap<string | number, Node>;
  /** What the value amounts to with its aliases expanded. */
  readonly values: number;
  readonly characters: number;
  readonly depth: number;
}

/** The words that YAML 1.1, which Helm and kubectl read, takes for booleans. */
export const YES = /^(yes|Yes|YES|on|On|ON)$/;
export const NO = /^(no|No|NO|off|Off|OFF)$/;

const CORE_TAGS = /^!(!(str|int|float|bool|null|map|seq|merge))?$/;

function readYaml12(text: string): unknown {
  return CORE_SCHEMA.resolveImplicitScalarTag(text).value;
}

/** go-yaml follows YAML 1.1 for booleans and whole numbers. */
function readGoYaml(text: string): unknown {
  if (/^[yY]$/.test(text) || YES.test(text)) return true;
  if (/^[nN]$/.test(text) || NO.test(text)) return false;
  const digits = /^[-+]?\d/.test(text) ? text.replaceAll("_", "") : text;
  const [, sign, whole] = /^([-+]?)(0[0-7]+|0o[0-7]+|0b[01]+|0x[\da-f]+)$/i.exec(digits) ?? [];
  const value = whole ? Number(whole.replace(/^0(?=\d)/, "0o")) * (sign === "-" ? -1 : 1) : readYaml12(digits);
  return typeof value === "string" || (typeof value === "number" && !Number.isFinite(value)) ? text : value;
}

class Composer {
  private index = 0;
  private lastOffset = 0;
  private mergedKeys = 0;
  private lineStarts?: number[];
  private readonly anchors = new Map<string, Node>();

  constructor(
    private readonly text: string,
    private readonly events: readonly Event[],
    private readonly file: string,
    private readonly dialect: Dialect,
  ) {}

  documents(): Node[] {
    const documents: Node[] = [];
    while (this.events[this.index++]?.type === EVENT_ID.DOCUMENT) {
      this.anchors.clear();
      while (!this.isAtEnd()) documents.push(this.node());
    }
    return documents;
  }

  lineOf(offset: number): number {
    this.lineStarts ??= [0, ...Array.from(this.text.matchAll(/\n/g), ({ index }) => index + 1)];
    let [low, high] = [0, this.lineStarts.length];
    while (high - low > 1) {
      const middle = (low + high) >> 1;
      if ((this.lineStarts[middle] ?? 0) <= offset) low = middle;
      else high = middle;
    }
    return low + 1;
  }

  /** Whether the open collection ends here, which is then stepped over. */
  private isAtEnd(): boolean {
    const event = this.events[this.index];
    if (event !== undefined && event.type !== EVENT_ID.POP) return false;
    this.index++;
    return true;
  }

  private node(): Node {
    const event = this.events[this.index++] as Exclude<Event, { type: typeof EVENT_ID.DOCUMENT | typeof EVENT_ID.POP }>;
    const anchor = event.anchorStart < 0 ? undefined : this.text.slice(event.anchorStart, event.anchorEnd);
    if (event.type === EVENT_ID.ALIAS) return this.alias(anchor ?? "", event.anchorStart);

    const tag = event.tagStart < 0 ? undefined : this.text.slice(event.tagStart, event.tagEnd);
    if (tag !== undefined && !CORE_TAGS.test(tag) && this.dialect !== "applied") {
      throw this.refuse(
        "file/syntax",
        event.tagStart,
        `Keelson has no meaning for the tag ${quote(tag)}.`,
        "Remove it, or put the value in quotes.",
      );
    }
    const node =
      event.type === EVENT_ID.SCALAR
        ? this.scalar(event, tag)
        : event.type === EVENT_ID.MAPPING
          ? this.map(event.start)
          : this.list(event.start);
    if (anchor !== undefined) this.anchors.set(anchor, node);
    return node;
  }

  private alias(anchor: string, offset: number): Node {
    const node = this.anchors.get(anchor);
    if (node !== undefined) return { ...node, offset };
    const message = `No finished value above this line has the anchor ${quote(`&${anchor}`)}.`;
    throw this.refuse(
      "file/syntax",
      offset,
      message,
      'Define it first. If this is text that starts with "*", put it in quotes.',
    );
  }

  private scalar(event: ScalarEvent, tag: string | undefined): Node {
    const text = getScalarValue(this.text, event);
    const isTyped = tag === undefined ? event.style === SCALAR_STYLE.PLAIN : tag !== "!!str" && tag !== "!";
    // An empty value has no place of its own.
    if (event.valueStart >= 0) this.lastOffset = event.valueStart;
    return {
      value: isTyped ? (this.dialect === "fleet" ? readYaml12 : readGoYaml)(text) : text,
      spelling: isTyped ? text : undefined,
      offset: this.lastOffset,
      values: 1,
      characters: text.length,
      depth: 0,
    };
  }

  private list(offset: number): Node {
    const children = new Map<number, Node>();
    while (!this.isAtEnd()) children.set(children.size, this.node());
    return this.collection(
      Array.from(children.values(), ({ value }) => value),
      children,
      offset,
    );
  }

  private map(offset: number): Node {
    const children = new Map<string, Node>();
    const ownKeys = new Set<string>();
    while (!this.isAtEnd()) {
      const key = this.node();
      const name = this.nameOf(key);
      const child = this.node();
      if (key.spelling === "<<") {
        this.mergeInto(children, child);
        continue;
      }
      if (ownKeys.has(name) && this.dialect !== "applied") {
        const message = `${quote(name)} is already set on line ${this.lineOf(children.get(name)?.offset ?? 0)}, and one of the two would be lost.`;
        throw this.refuse("file/duplicate-key", key.offset, message, "Merge the two, or remove one.");
      }
      ownKeys.add(name);
      children.set(name, { ...child, offset: key.offset });
    }
    const value = Object.fromEntries(Array.from(children, ([name, child]) => [name, child.value]));
    return this.collection(value, children, offset);
  }

  /** A key is always text, as it was typed. */
  private nameOf({ value, spelling, children, offset }: Node): string {
    if (children !== undefined) {
      throw this.refuse(
        "file/syntax",
        offset,
        "A map or list stands where a key belongs.",
        'If this is text such as "{{ name }}", put it in quotes.',
      );
    }
    const name = spelling ?? String(value);
    if (name !== "__proto__" || this.dialect === "applied") return name;
    throw this.refuse(
      "file/forbidden-key",
      offset,
      '"__proto__" cannot be a key: JavaScript tools would drop it or be changed by it.',
      "Rename it.",
    );
  }

  /** A merge key: the map's own keys win, then the earlier of the merged maps. */
  private mergeInto(children: Map<string, Node>, merged: Node): void {
    for (const source of Array.isArray(merged.value) ? (merged.children?.values() ?? []) : [merged]) {
      if (!isMap(source.value)) {
        throw this.refuse(
          "file/syntax",
          merged.offset,
          '"<<" merges maps, and this is none.',
          'Give it an alias of a map, such as "*defaults".',
        );
      }
      this.mergedKeys += source.children?.size ?? 0;
      if (this.mergedKeys > LIMITS.values)
        throw tooLarge(`merges over ${LIMITS.values} keys`, this.file, this.lineOf(merged.offset));
      for (const [name, child] of source.children ?? [])
        if (!children.has(String(name))) children.set(String(name), child);
    }
  }

  private collection(value: unknown, children: ReadonlyMap<string | number, Node>, offset: number): Node {
    const node = { value, children, offset, values: 1, characters: 0, depth: 1 };
    for (const [key, child] of children) {
      node.values += child.values;
      node.characters += child.characters + String(key).length;
      node.depth = Math.max(node.depth, child.depth + 1);
    }
    for (const measure of ["values", "characters", "depth"] as const) {
      if (node[measure] <= LIMITS[measure]) continue;
      const what =
        measure === "depth"
          ? `nests deeper than ${LIMITS.depth} levels`
          : `expands to over ${LIMITS[measure]} ${measure}`;
      throw tooLarge(what, this.file, this.lineOf(offset));
    }
    return node;
  }

  private refuse(rule: string, offset: number, message: string, fix: string): KeelsonError {
    return refusal(rule, message, fix, { file: this.file, line: this.lineOf(offset) });
  }
}
