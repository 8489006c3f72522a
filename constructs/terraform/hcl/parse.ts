// Reads a .tf file as Terraform JSON. HashiCorp's parser is asynchronous, gives no lines and starts slower than a whole check.
import {
  decode,
  getOrInsert,
  listAt,
  mapsAt,
  quote,
  refusal,
  valueAt,
  withValue,
  type AnyMap,
  type Path,
} from "../../core";
import { endOfGroup, inside, split } from "../read/template";

/** Terraform reads these from the user's own text, since JSON cannot say all of them. The others are merged with Keelson's. */
const VERBATIM = /^(resource|data|ephemeral|module|output|locals|variable|check|action)$/;

/** By the type of a top-level block, how many labels it has. */
const LABELS = new Map(
  Object.entries({
    ...{ resource: 2, data: 2, ephemeral: 2, action: 2, module: 1, output: 1, variable: 1, check: 1, provider: 1 },
    ...{ locals: 0, terraform: 0, moved: 0, import: 0, removed: 0 },
  }),
);
const REPEATED = /^(provider|moved|import|removed)$/;
/** What JSON writes without `${}`, after the type of the block that holds it. */
const BARE =
  /\.(depends_on|provider|providers|configuration_aliases)$|^(lifecycle\.(ignore_changes|replace_triggered_by)|(moved|import|removed)\.(from|to)|dynamic\.iterator|provisioner\.(when|on_failure)|variable\.type)$/;
const LOCAL_PATH = /(?<![\w.])(file\w*|templatefile)\(\s*"(\$\{path\.(module|root)\}|[^"$/~])/;
const NAME = /[\p{ID_Start}_][\p{ID_Continue}-]*/uy;
const COMMENT = /(#|\/\/).*|\/\*[^]*?\*\//y;
const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };
/** Written out, a `$`, `%` or `{` could start an expression. */
const ESCAPED_SIGIL = /\\(u00|U000000)(24|25|7[bB])/;
const DEEPEST = 200;

export interface TerraformSource {
  readonly file: string;
  /** An expression that is no literal stands as `${…}`. */
  readonly json: AnyMap;
  /** The file with its verbatim blocks alone, each on its own line still. */
  readonly text: string;
  /** The first line that reads a file, or calls a module, by a local path. */
  readonly localPathLine?: number;
  /** The line of a block or argument of `json`, or of the nearest one around it. */
  lineOf(path: Path): number | undefined;
}

/** Checks the structure. What is wrong within an expression is left to Terraform. */
export function parseTerraform(content: Buffer | string, file: string): TerraformSource {
  return new Parser(decode(content, file).replace(/\n?$/, "\n"), file).parse();
}

/** The same for a file that is copied into a stack, which leaves the files around it behind. */
export function parseCarried(content: Buffer, file: string): TerraformSource {
  const source = parseTerraform(content, file);
  if (source.localPathLine === undefined) return source;
  const message = "This names a local path, and only the .tf file itself is copied into the stack.";
  const fix = 'Write the content here, or put it into a local module and call that under "terraform".';
  throw refusal("terraform/local-path", message, fix, { file, line: source.localPathLine });
}

/** The values of a call's arguments, from code that has been parsed. */
export function argumentValues(code: string): unknown[] {
  return split(code, ",").map((item) => valueOf(item, ""));
}

/** Where each block that is copied as text stands in a file's JSON. */
export function verbatimPaths(json: AnyMap): string[][] {
  return Object.keys(json)
    .filter((type) => VERBATIM.test(type))
    .flatMap((type) => mapsAt(json, LABELS.get(type) === 2 ? `${type}.*` : type))
    .flatMap(({ path, map }) => Object.keys(map).map((name) => [...path, name]));
}

class Parser {
  private at = 0;
  private depth = 0;
  private localPathLine?: number;
  private readonly starts = new Map<string, number>();

  constructor(
    private readonly text: string,
    private readonly file: string,
  ) {}

  parse(): TerraformSource {
    let [json, kept, done] = [{} as AnyMap, "", 0];
    while (this.skipBlank() < this.text.length) {
      const start = this.at;
      const type = this.match(NAME) ?? "";
      const labels = this.labels();
      if (LABELS.get(type) !== labels.length) {
        const wanted = LABELS.get(type);
        if (wanted === undefined) this.fail("no block that Keelson knows starts here", start, FIXES.block);
        this.fail(`a ${type} block takes ${wanted} labels, and this has ${labels.length}`, start, FIXES.block);
      }
      const path: Path = [type, ...labels];
      const place = REPEATED.test(type) ? [...path, listAt(valueAt(json, path)).length] : path;
      if (labels.length > 0 && valueAt(json, place) !== undefined) this.twice(place, start);
      json = withValue(json, place, this.body(type, place, start, valueAt(json, place) as AnyMap)) as AnyMap;
      if (VERBATIM.test(type)) continue;
      kept += this.text.slice(done, start) + this.text.slice(start, this.at).replace(/[^\n]+/g, "");
      done = this.at;
    }
    const lineOf = (path: Path): number | undefined => {
      const start = this.starts.get(path.join("\0"));
      return start !== undefined ? this.lineAt(start) : path.length > 1 ? lineOf(path.slice(0, -1)) : undefined;
    };
    return { file: this.file, json, text: kept + this.text.slice(done), localPathLine: this.localPathLine, lineOf };
  }

  private labels(): string[] {
    const labels: string[] = [];
    for (;;) {
      this.skipBlank(/[ \t]+/y);
      const label = this.match(NAME) ?? this.match(/"[^"\n]*"/y)?.slice(1, -1);
      if (label === undefined) return labels;
      labels.push(label);
    }
  }

  /** Nested blocks become lists, but for `lifecycle` and `required_providers`, which occur once. */
  private body(type: string, path: Path, start: number, earlier: AnyMap = {}): AnyMap {
    if (!this.match(/\{/y)) this.fail('a "=" or a "{" is missing', start, FIXES.item);
    if (++this.depth > DEEPEST) this.fail("it is nested too deeply", start);
    for (const index of path.keys()) getOrInsert(this.starts, path.slice(0, index + 1).join("\0"), () => start);
    let body = earlier;
    while (this.text[this.skipBlank()] !== "}") {
      const itemStart = this.at;
      if (itemStart >= this.text.length) this.fail('this block has no closing "}"', start);
      const name = this.match(NAME) ?? this.fail("an argument's or block's name is missing", itemStart, FIXES.item);
      const labels = this.labels();
      if (labels.length === 0 && this.match(/=/y)) {
        if (Object.hasOwn(body, name)) this.twice([...path, name], itemStart);
        this.starts.set([...path, name].join("\0"), itemStart);
        body = { ...body, [name]: this.argument(`${type}.${name}`, itemStart) };
        continue;
      }
      const inner = [name, ...labels];
      const place = /^(lifecycle|required_providers)$/.test(name)
        ? inner
        : [...inner, listAt(valueAt(body, inner)).length];
      const nested = this.body(name, [...path, ...place], itemStart, valueAt(body, place) as AnyMap);
      body = withValue(body, place, nested) as AnyMap;
    }
    this.at++;
    this.depth--;
    return body;
  }

  private argument(field: string, start: number): unknown {
    const code = this.code("\n}", start).trim();
    if (code === "") this.fail("this argument has no value", start, FIXES.item);
    if (field === "module.source" ? /^"\.\.?\//.test(code) : LOCAL_PATH.test(code))
      this.localPathLine ??= this.lineAt(start);
    return valueOf(code, field);
  }

  /** Up to one of `ends`, without comments, and with heredocs as quoted text. */
  private code(ends: string, start: number): string {
    if (++this.depth > DEEPEST) this.fail("it is nested too deeply", start);
    let code = "";
    for (;;) {
      while (this.match(COMMENT)) code += " ";
      const [at, character] = [this.at, this.text.charAt(this.at)];
      if (character !== "" && ends.includes(character)) break;
      if (character === "" || ")]}".includes(character)) this.fail("a bracket has no partner", start);
      if (/['`;]/.test(character)) this.fail(`${quote(character)} has no meaning here`, at, FIXES.item);
      const closer = CLOSERS[character];
      const heredoc = this.match(/<<-?[\w-]+\n/y);
      if (!heredoc && this.match(/<</y))
        this.fail("something follows the marker of this heredoc", at, "End the line there.");
      const word = heredoc ?? this.match(/\w+|[^]/y) ?? "";
      if (heredoc) code += this.heredoc(heredoc, at);
      else if (character === '"') code += `"${this.quoted(at)}"`;
      else code += closer ? word + this.code(closer, at) + this.text.charAt(this.at++) : word;
    }
    this.depth--;
    return code;
  }

  private quoted(start: number): string {
    let text = "";
    while (!this.match(/"/y))
      text += this.interpolation() ?? this.match(/\$\$\{|%%\{|\\?./y) ?? this.fail("a quote has no partner", start);
    return text;
  }

  private heredoc(opener: string, start: number): string {
    const marker = opener.replace(/^<<-?|\n/g, "");
    const end = new RegExp(`[ \t]*${marker}[ \t]*(?=\n)`, "y");
    const lines: string[] = [];
    while (!this.match(end)) {
      let line = "";
      while (!this.match(/\n/y)) {
        if (this.at >= this.text.length) this.fail(`no line ends this heredoc with ${marker}`, start);
        line += this.interpolation() ?? this.match(/\$\$\{|%%\{|[^]/y)?.replace(/["\\]/, "\\$&");
      }
      lines.push(line);
    }
    const indents = lines.map((line) => line.search(/\S/)).filter((indent) => indent >= 0);
    const shared = opener.startsWith("<<-") ? indents.reduce((a, b) => Math.min(a, b), Infinity) : 0;
    return `"${lines.map((line) => `${line.trim() ? line.slice(shared) : line}\\n`).join("")}"`;
  }

  private interpolation(): string | undefined {
    const start = this.at;
    const opener = this.match(/[$%]\{/y);
    return opener && opener + this.code("}", start) + this.text.charAt(this.at++);
  }

  private skipBlank(blank = /\s+/y): number {
    while (this.match(blank) ?? this.match(COMMENT));
    return this.at;
  }

  private match(pattern: RegExp): string | undefined {
    pattern.lastIndex = this.at;
    const [found] = pattern.exec(this.text) ?? [];
    this.at += found?.length ?? 0;
    return found;
  }

  private lineAt(position: number): number {
    return this.text.slice(0, position).split("\n").length;
  }

  private twice(path: Path, start: number): never {
    const first = this.lineAt(this.starts.get(path.join("\0")) ?? start);
    this.fail(`${quote(path.at(-1))} is defined on line ${first} already`, start, "Rename one, or remove it.");
  }

  private fail(cause: string, position: number, fix = "Close it, or remove it."): never {
    const where = { file: this.file, line: this.lineAt(position) };
    throw refusal("file/syntax", `This is not valid Terraform: ${cause}.`, fix, where);
  }
}

const FIXES = {
  block: `Write one such as resource "TYPE" "NAME" { … }. A file takes ${[...LABELS.keys()].join(", ")}.`,
  item: "Write NAME = VALUE or NAME { … }, one on a line, with text in double quotes.",
};

function valueOf(code: string, field: string): unknown {
  if (/^(true|false|null)$/.test(code)) return JSON.parse(code);
  // A longer number would lose digits.
  if (/^-?\d+(\.\d+)?$/.test(code) && code.length <= 15) return Number(code);
  if (inside(code, '"') !== undefined && !ESCAPED_SIGIL.test(code)) return templateOf(code.slice(1, -1));
  const isLoop = /^[[{]\s*for\s/.test(code);
  const list = isLoop ? undefined : inside(code, "[");
  if (list !== undefined) return split(list, ",").map((item) => valueOf(item, field));
  const map = isLoop ? undefined : inside(code, "{");
  const entries = split(map ?? "", ",\n").map((entry) =>
    /^([\w.-]+|"(?:[^"\\]|\\.)*"|\([^()]*\))\s*[=:]\s*([^]+)$/.exec(entry),
  );
  if (map === undefined || !entries.every((entry) => entry !== null)) return BARE.test(field) ? code : `\${${code}}`;
  return Object.fromEntries(
    entries.map(([, key = "", item = ""]) => [
      /^["(]/.test(key) ? valueOf(key.replace(/^\(|\)$/g, "").trim(), "") : key,
      valueOf(item, field.startsWith("required_providers.") ? `.${key}` : field.endsWith(".providers") ? field : ""),
    ]),
  );
}

/** JSON has no escapes of HCL's in its text, and the same code in its `${…}`. */
function templateOf(quoted: string): string {
  const special = /\\(u[\da-fA-F]{4}|U00(?:0[\da-fA-F]|10)[\da-fA-F]{4}|.)|\$\$\{|%%\{|[$%]\{/g;
  let [template, done] = ["", 0];
  for (let match = special.exec(quoted); match !== null; match = special.exec(quoted)) {
    const [found, escaped] = match;
    if (escaped === undefined) {
      if (found.length === 2) special.lastIndex = endOfGroup(quoted, match.index + 1);
      continue;
    }
    const point = /^[uU]./.test(escaped) ? String.fromCodePoint(parseInt(escaped.slice(1), 16)) : escaped;
    template += quoted.slice(done, match.index) + ({ n: "\n", r: "\r", t: "\t" }[escaped] ?? point);
    done = special.lastIndex;
  }
  return template + quoted.slice(done);
}
