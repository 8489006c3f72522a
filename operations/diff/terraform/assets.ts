// The files that synth writes beside a stack's JSON: local charts, and the objects that Argo CD takes from git.
import { createHash } from "node:crypto";
import { existsSync, readdirSync, readFileSync } from "node:fs";
import { join, relative, sep } from "node:path";
import { keysOf, listAt, mapAt } from "../../../constructs/core/differences";
import type { AnyMap } from "../../../constructs/core/maps";
import { some } from "../../../constructs/core/wording";
import { parseYamlDocuments } from "../../../constructs/core/yaml";
import type { KubernetesObject } from "../../../constructs/kubernetes/kind";
import type { SynthesizedStack } from "../../../constructs/terraform/read/folder";
import type { StackReader } from "../../../constructs/terraform/read/stack";
import type { ResourceEdit } from "../../../constructs/terraform/resource-type";
import type { Change } from "../change";
import { asObjects, objectFindings } from "../kubernetes/objects";
import { comparable } from "./documents";

/** The key under which a stack's JSON carries its assets through a comparison. */
const ASSETS = "//assets";
const ARGO_CD = "assets/argo-cd";

export function withAssets({ folder, json }: SynthesizedStack): AnyMap {
  if (!existsSync(join(folder, "assets"))) return json;
  const files = readdirSync(join(folder, "assets"), { recursive: true, withFileTypes: true })
    .filter((entry) => entry.isFile())
    .map(({ parentPath, name }) => relative(folder, join(parentPath, name)).replaceAll(sep, "/"))
    .sort();
  const hashOf = (file: string): string =>
    createHash("sha256")
      .update(readFileSync(join(folder, file)))
      .digest("hex");
  const objects = files
    .filter((file) => file.startsWith(`${ARGO_CD}/`))
    .flatMap((file) => parseYamlDocuments(readFileSync(join(folder, file)), file, "applied").map(({ data }) => data));
  return { ...json, [ASSETS]: { hashes: Object.fromEntries(files.map((file) => [file, hashOf(file)])), objects } };
}

/** No Terraform resource holds these objects, so no plan shows their changes. */
export function argoCdChanges(before: AnyMap, after: AnyMap): Omit<Change, "stack">[] {
  const objectsIn = (json: AnyMap): KubernetesObject[] =>
    asObjects(listAt(comparable("", { objects: listAt(json, ASSETS, "objects") }), "objects"));
  const freshes = objectsIn(after);
  return objectFindings(objectsIn(before), freshes, () => freshes, "Argo CD, if it prunes,").map((finding) => ({
    address: ARGO_CD,
    ...finding,
  }));
}

/** A sentence that names the files in which two versions of a local chart differ. */
export function changedFiles({ earlier, stack, difference }: ResourceEdit): string {
  const [before, after] = [filesOf(earlier, difference.before), filesOf(stack, difference.after)];
  if (Object.keys(before).length === 0 || Object.keys(after).length === 0) return "";
  const changed = keysOf(before, after).filter((file) => before[file] !== after[file]);
  return changed.length > 0 ? `The chart differs in ${some(changed)}.` : "";
}

function filesOf({ configuration }: StackReader, chart: unknown): AnyMap {
  const prefix = `${String(chart).replace(/^\.\//, "")}/`;
  return Object.fromEntries(
    Object.entries(mapAt(configuration.json, ASSETS, "hashes"))
      .filter(([file]) => file.startsWith(prefix))
      .map(([file, hash]) => [file.slice(prefix.length), hash]),
  );
}
