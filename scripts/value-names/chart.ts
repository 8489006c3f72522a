// Finds the values that a chart reads, in its defaults, its schema and its templates.
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { isMap, valueAt } from "../../constructs/core/maps";

type Path = readonly string[];

/** The names in one map of values. */
class Section {
  readonly children = new Map<string, Section>();
  /** Whether the chart passes the map on whole, so that any key is right. */
  isOpen = false;
  /** Whether it goes into a merge or a computed variable, where its use cannot be followed. */
  isMixed = false;

  at([key, ...rest]: Path): Section {
    if (key === undefined) return this;
    const child = this.children.get(key) ?? new Section();
    this.children.set(key, child);
    return child.at(rest);
  }
}

/** Deeper maps are mostly Kubernetes' own, and would double the tables. */
const DEEPEST = 3;
const ACTION = /\{\{-?\s*(.*?)\s*-?\}\}/gs;
const REFERENCE = /(?<![\w)"])(\$\w*)?((?:\.\w+)+|\.)?/g;
const TAKES_WHOLE = /\b(range|to(Raw|Pretty)?(Yaml|Json)|omit|keys)\b/;
const MERGES = /\b(must)?([mM]erge\w*|[dD]eepCopy)\b/;
/** A mixed map with this many names holds a component's settings. A smaller one is taken for data. */
const SETTINGS_SIZE = 12;

/** The `sections` of a chart's `ChartValueNames`. */
export function valueSections(folder: string): Record<string, string> {
  const read = (file: string): string =>
    existsSync(join(folder, file)) ? readFileSync(join(folder, file), "utf8") : "";
  const top = new Section();
  addDefaults(top, parse(read("values.yaml"), { uniqueKeys: false, maxAliasCount: -1 }));
  addSchema(top, parse(read("values.schema.json"), { uniqueKeys: false }));
  const templates = join(folder, "templates");
  for (const file of existsSync(templates) ? readdirSync(templates, { recursive: true, withFileTypes: true }) : []) {
    if (file.isFile()) addTemplate(top, readFileSync(join(file.parentPath, file.name), "utf8"));
  }
  for (const { name, alias = name } of parse(read("Chart.yaml")).dependencies ?? []) top.at([alias]).isOpen = true;
  return Object.fromEntries(listed(top, []));
}

function* listed({ children, isOpen, isMixed }: Section, path: Path): Iterable<[string, string]> {
  const takesAnyKey = isOpen || (isMixed && children.size < SETTINGS_SIZE);
  if (children.size === 0 || (takesAnyKey && path.length > 0) || path.length > DEEPEST) return;
  const names = [...children.keys()].sort();
  yield [path.join("."), names.join(" ")];
  for (const name of names) yield* listed(children.get(name) as Section, [...path, name]);
}

function addDefaults(section: Section, defaults: unknown): void {
  if (!isMap(defaults)) return;
  const keys = Object.keys(defaults);
  // Keys such as "kubernetes.io/os" are data.
  section.isOpen ||= keys.length === 0 || keys.some((key) => /[./\s]/.test(key));
  for (const [key, value] of Object.entries(defaults)) addDefaults(section.at([key]), value);
}

function addSchema(section: Section, schema: unknown, root = schema): void {
  const reference = valueAt(schema, ["$ref"]);
  if (typeof reference === "string") addSchema(section, valueAt(root, reference.split("/").slice(1)), root);
  for (const [key, property] of Object.entries(valueAt(schema, ["properties"]) ?? {})) {
    addSchema(section.at([key]), property, root);
  }
}

/** Follows `with` and variables. What a helper reads from its argument is known only from the defaults. */
function addTemplate(top: Section, template: string): void {
  const variables = new Map<string, Path>();
  const dots: (Path | undefined)[] = [];

  const resolve = (variable: string | undefined, fields = ""): Path | undefined => {
    const steps = fields.split(".").filter(Boolean);
    if (steps.includes("Values")) return steps.slice(steps.indexOf("Values") + 1);
    const base = variable === undefined ? fields && dots.at(-1) : variables.get(variable);
    return base ? [...base, ...steps] : undefined;
  };

  for (const [, action = ""] of template.matchAll(ACTION)) {
    if (action.startsWith("/*")) continue;
    const code = action.replace(/"(\\.|[^"\\])*"|`[^`]*`/g, '""');
    const paths = [...code.matchAll(REFERENCE)]
      .map(([, variable, fields]) => resolve(variable, fields))
      .filter((path) => path !== undefined);

    const only = /^(with|\$\w+ :?=) [$.\w]+$/.test(code) ? paths.at(-1) : undefined;
    const [, assigned] = /^(?:with |range (?:\$\w+, *)?)?(\$\w+) :?=/.exec(code) ?? [];
    if (assigned && only) variables.set(assigned, only);
    else if (assigned) variables.delete(assigned);
    const isComputed = !only && (assigned !== undefined || /^with\b/.test(code));
    for (const section of paths.map((path) => top.at(path))) {
      section.isOpen ||= TAKES_WHOLE.test(code);
      section.isMixed ||= isComputed || MERGES.test(code);
    }

    const [keyword] = /^(if|with|range|define|block|end)\b/.exec(code) ?? [];
    if (keyword === "end") dots.pop();
    else if (keyword) dots.push(keyword === "if" ? dots.at(-1) : only);
  }
}
