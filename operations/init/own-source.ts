import { existsSync, readFileSync } from "node:fs";
import { dirname, join, relative, resolve, sep } from "node:path";
import { valueAt } from "../../constructs/core/maps";
import { parsePackage } from "./package-json";

/** Where a project in `folder` can install this copy of Keelson from. The package is on no registry. */
export function ownSource(folder: string, root = dirname(require.resolve("cdktf-keelson/package.json"))): string {
  const host = join(root, "../..");
  const file = join(host, "package.json");
  const manifest = parsePackage(existsSync(file) ? readFileSync(file, "utf8") : undefined, file);
  const source = ["dependencies", "devDependencies"]
    .map((section) => valueAt(manifest, [section, "cdktf-keelson"]))
    .find((one) => typeof one === "string");
  if (source !== undefined && !source.startsWith("file:")) return source;
  const path = source === undefined ? root : resolve(host, source.slice("file:".length));
  return `file:${relative(folder, path).replaceAll(sep, "/")}`;
}
