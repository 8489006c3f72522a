// Reads another configuration's state: the file itself, or the output of `terraform show -json`.
import { resolve, sep } from "node:path";
import { listAt, mapAt } from "../../constructs/core/differences";
import { decodeBytes, readInput } from "../../constructs/core/files";
import { isMap, valueAt, type AnyMap } from "../../constructs/core/maps";
import { refusal, type Path, type KeelsonError } from "../../constructs/core/problem";
import { MIGRATIONS } from "../../constructs/migration";
import type { MigratedType, StateResource } from "../../constructs/terraform/migration";

const LIMIT_MIB = 256;
const PULL = 'Write the state with "terraform state pull > old.tfstate", and name that file.';

const TYPES = new Map(MIGRATIONS.flatMap(({ types = {} }) => Object.entries(types)));

export function migratedType(type: string): MigratedType {
  return TYPES.get(type) ?? {};
}

/**
 * The attributes of a type that are not plain optional arguments, each after a mark: `-` cannot be set, `!` is a required
 * number or boolean, `*` is sensitive, and `=` holds objects though it is no block. `scripts/provider-arguments.ts` writes them.
 */
export function attributeMarks(type: string): string[] | undefined {
  const marks = valueAt(require("./attribute-marks.json"), [type]);
  return typeof marks === "string" ? marks.split(" ") : undefined;
}

/** A resource that still holds its secrets. */
export interface StoredResource extends StateResource {
  /** The paths of the values that Terraform hides. */
  readonly sensitive: readonly Path[];
}

export interface State {
  readonly resources: readonly StoredResource[];
  readonly sensitiveOutputs: readonly unknown[];
}

/** An address as the configuration has it: without the keys of `count` and `for_each`. */
export function withoutKeys(address: string): string {
  return address.replace(/\[(\d+|"(?:[^"\\]|\\.)*")\]/g, "");
}

/** Several states as one. Each is named after its file, and as many of its folders as tell it from the others. */
export function readStates(files: readonly string[]): State & { readonly names: readonly string[] } {
  const paths = files.map((file) => resolve(file).split(sep));
  const twice = files.find((file, index) => files.findIndex((other) => resolve(other) === resolve(file)) < index);
  if (twice !== undefined)
    throw refusal("migrate/not-a-state", "This state is named twice.", "Name it once.", { file: twice });
  const namesAt = (depth: number): string[] =>
    paths.map((path) =>
      path
        .slice(-depth)
        .join("-")
        .replace(/(-?terraform)?\.tfstate.*|\.json$/, "")
        .replace(/[^\w-]+/g, "-"),
    );
  const names =
    [1, 2, 3, 4]
      .map(namesAt)
      .find((all) => new Set(all.map((name) => name.toLowerCase()).filter(Boolean)).size === files.length) ??
    files.map((_, index) => String(index + 1));
  const states = files.map((file, index) => readState(file, files.length > 1 ? String(names[index]) : ""));
  return {
    names: files.length > 1 ? names : [""],
    resources: states.flatMap(({ resources }) => resources),
    sensitiveOutputs: states.flatMap(({ sensitiveOutputs }) => sensitiveOutputs),
  };
}

/** `file` may be "-" for standard input. */
function readState(file: string, state: string): State {
  const refuse = (rule: string, message: string, fix = PULL): KeelsonError => refusal(rule, message, fix, { file });
  const bytes = readInput(file, LIMIT_MIB * 2 ** 20);
  if (bytes.length > LIMIT_MIB * 2 ** 20) {
    const fix = 'Copy it, drop what is not the cluster\'s with "terraform state rm -state=COPY", and name the copy.';
    throw refuse(
      "migrate/state-too-large",
      `This file is larger than ${LIMIT_MIB} MiB, which is more than Keelson reads.`,
      fix,
    );
  }
  const text = decodeBytes(bytes, file).trim();
  let json: AnyMap;
  try {
    json = mapAt(JSON.parse(text));
  } catch {
    // The parser's message would quote the file, which holds secrets.
    if (text === "") throw refuse("migrate/not-a-state", "This file is empty.");
    if (text.startsWith("{")) throw refuse("migrate/damaged-state", "This JSON is cut short or damaged.");
    throw refuse("migrate/not-a-state", "This is not JSON, so it is not a Terraform state.");
  }

  if ("encrypted_data" in json)
    throw refuse("migrate/not-a-state", "This state is encrypted.", PULL.replace("terraform", "tofu"));
  if ("planned_values" in json) throw refuse("migrate/not-a-state", "This is a plan, and not a state.");
  const isShown = typeof json.format_version === "string";
  if (!isShown && "backend" in json)
    throw refuse("migrate/not-a-state", "This file only says which backend holds the state.");
  if (!isShown && !("lineage" in json)) throw refuse("migrate/not-a-state", "This JSON is not a Terraform state.");
  if (!isShown && Number(json.version) !== 4) {
    const message = `This state has format ${Number(json.version)}, and Keelson reads format 4.`;
    throw refuse("migrate/state-format", message, "Apply the old configuration once with Terraform 1.7 or later.");
  }

  const root = isShown ? mapAt(json, "values") : json;
  const resources = isShown ? shownResources(mapAt(root, "root_module")) : storedResources(json);
  if (resources.some(({ type, name }) => !/^[\w.-]+$/.test(type) || !/^[\p{L}\p{N}_-]+$/u.test(name)))
    throw refuse("migrate/damaged-state", "A resource of this state has no type or no name.");
  const outputs = Object.values(mapAt(root, "outputs")).map((output) => mapAt(output));
  return {
    resources: resources.map((one) => ({ ...one, state })),
    sensitiveOutputs: outputs.flatMap(({ sensitive, value }) => (sensitive ? [value] : [])),
  };
}

function storedResources(state: AnyMap): Omit<StoredResource, "state">[] {
  return listAt(state, "resources").flatMap((entry) => {
    const resource = mapAt(entry);
    return listAt(resource, "instances")
      .filter(isMap)
      .filter(({ deposed }) => !deposed)
      .map((instance) => ({
        ...placeOf(resource, resource.module, instance.index_key),
        values: mapAt(instance, "attributes"),
        sensitive: listAt(instance, "sensitive_attributes").map((path) =>
          listAt(path).map(
            (step) => (valueAt(step, ["value", "value"]) ?? valueAt(step, ["value"])) as string | number,
          ),
        ),
        dependencies: listAt(instance, "dependencies").map(String),
        provider: String(resource.provider),
        isTainted: instance.status === "tainted",
      }));
  });
}

function shownResources(module: AnyMap): Omit<StoredResource, "state">[] {
  const own = listAt(module, "resources")
    .filter(isMap)
    .filter(({ deposed_key: deposed }) => !deposed)
    .map((resource) => ({
      ...placeOf(resource, module.address, resource.index),
      values: mapAt(resource, "values"),
      sensitive: markedPaths(resource.sensitive_values),
      dependencies: listAt(resource, "depends_on").map(String),
      provider: String(resource.provider_name),
      isTainted: resource.tainted === true,
    }));
  return [...own, ...listAt(module, "child_modules").flatMap((child) => shownResources(mapAt(child)))];
}

function placeOf(
  { mode, type = "", name = "" }: AnyMap,
  parent: unknown,
  index: unknown,
): Pick<StateResource, "address" | "module" | "type" | "name" | "key"> {
  const module = typeof parent === "string" ? parent : "";
  const fullType = `${mode === "data" ? "data." : ""}${String(type)}`;
  const key = typeof index === "string" || typeof index === "number" ? index : undefined;
  const address =
    [module, fullType, name].filter(Boolean).join(".") + (key === undefined ? "" : `[${JSON.stringify(key)}]`);
  return { address, module, type: fullType, name: String(name), key };
}

function markedPaths(marks: unknown): Path[] {
  if (marks === true) return [[]];
  const entries = Array.isArray(marks) ? [...marks.entries()] : Object.entries(mapAt(marks));
  return entries.flatMap(([step, inner]) => markedPaths(inner).map((path) => [step, ...path]));
}
