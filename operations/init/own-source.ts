import { existsSync, readFileSync } from "node:fs";
import { basename, dirname, join, relative, resolve, sep } from "node:path";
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

/** For a tarball that lies outside the project: where it is, and the path inside the project for a copy. */
export function outsideTarball(folder: string, source: string): { from: string; to: string } | undefined {
  if (!isOutside(source) || !source.endsWith(".tgz")) return undefined;
  const from = resolve(folder, source.slice("file:".length));
  return existsSync(from) ? { from, to: `vendor/${basename(from)}` } : undefined;
}

export function isOutside(source: string): boolean {
  return /^file:(\.\.(\/|$)|\/|\w:)/.test(source);
}
