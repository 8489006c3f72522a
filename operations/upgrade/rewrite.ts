// Changes a few values in a fleet file's text, and leaves every other byte as it is.
import { readFileSync } from "node:fs";
import { isDeepStrictEqual } from "node:util";
import writeFile from "write-file-atomic";
import { isMap, isNode, isScalar, isSeq, parseDocument, type Node, type Pair, type YAMLMap } from "yaml";
import { valueAt } from "../../constructs/core/maps";
import { formatPath, type Path } from "../../constructs/core/path";
import { KeelsonError, refusal } from "../../constructs/core/problem";
import { parseFleet } from "../../stacks/fleet/read";

type Entry = Pair<Node, Node>;
type Splice = readonly [start: number, end: number, text: string];

/** Makes the file hold `data`, which differs from it only along `paths`. */
export function rewriteFile(file: string, paths: readonly Path[], data: unknown): void {
  let text = readFileSync(file, "utf8");
  for (const path of paths) {
    const [start, end, written] = spliceFor(text, path, data, file.endsWith(".json"));
    text = text.slice(0, start) + written + text.slice(end);
  }
  if (!holds(text, file, data)) {
    throw refusal(
      "upgrade/cannot-write",
      "The edit cannot be made in place: the file is not UTF-8, or a YAML anchor shares the value with other places.",
      `Edit ${paths.map(formatPath).join(" and ")} by hand.`,
      { file },
    );
  }
  writeFile.sync(file, text);
}

function holds(text: string, file: string, data: unknown): boolean {
  const plain = (value: unknown): unknown => JSON.parse(JSON.stringify(value ?? null));
  try {
    return isDeepStrictEqual(plain(parseFleet(Buffer.from(text), file).data), plain(data));
  } catch (error) {
    if (error instanceof KeelsonError) return false;
    throw error;
  }
}

/** Follows the path as far as the text spells it out, and writes what `data` has there. */
function spliceFor(text: string, path: Path, data: unknown, isJson: boolean): Splice {
  let node: unknown = parseDocument(text).contents;
  for (const [depth, step] of path.entries()) {
    const value = valueAt(data, path.slice(0, depth + 1));
    const entry = isMap(node)
      ? (node.items as Entry[]).find(({ key }) => isScalar(key) && `${key.value}` === step)
      : undefined;
    if (isMap(node) && entry === undefined) {
      return value === undefined ? [0, 0, ""] : insertion(text, node, pairOf(String(step), value, isJson));
    }
    if (isMap(node) && entry !== undefined && value === undefined) return removal(text, node, entry);
    node = isSeq(node) ? node.items[Number(step)] : entry?.value;
    if (!isNode(node) || isMap(node) || isSeq(node)) continue;
    const [start, end] = rangeOf(node);
    const isPlain = isScalar(node) && node.type === "PLAIN" && /^(\d+\.){2}\d+$|^[a-z][\w@]*$/.test(String(value));
    return [start, end, isPlain && !isJson ? String(value) : inline(value, isJson)];
  }
  return [0, 0, ""];
}

function rangeOf(node: Node | null): [start: number, end: number] {
  return [node?.range?.[0] ?? 0, node?.range?.[1] ?? 0];
}

function pairOf(key: string, value: unknown, isJson: boolean): string {
  return `${isJson || !/^[a-z][\w-]*$/i.test(key) ? JSON.stringify(key) : key}: ${inline(value, isJson)}`;
}

function inline(value: unknown, isJson: boolean): string {
  if (Array.isArray(value)) return `[${value.map((item) => inline(item, isJson)).join(", ")}]`;
  if (typeof value !== "object" || value === null) return JSON.stringify(value);
  const pairs = Object.entries(value).map(([key, item]) => pairOf(key, item, isJson));
  return pairs.length === 0 ? "{}" : `{ ${pairs.join(", ")} }`;
}

function insertion(text: string, map: YAMLMap, pair: string): Splice {
  const last = (map.items as Entry[]).at(-1);
  if (last === undefined) return [...rangeOf(map), `{ ${pair} }`];
  const [, end] = rangeOf(last.value ?? last.key);
  if (map.flow) return [end, end, `, ${pair}`];
  const [keyStart] = rangeOf(last.key);
  const indent = " ".repeat(keyStart - lineStart(text, keyStart));
  const at = lineEnd(text, end);
  return [at, at, `${text.includes("\r\n") ? "\r\n" : "\n"}${indent}${pair}`];
}

function removal(text: string, map: YAMLMap, entry: Entry): Splice {
  const entries = map.items as Entry[];
  const index = entries.indexOf(entry);
  const [[start], [, end]] = [rangeOf(entry.key), rangeOf(entry.value)];
  const [previous, next] = [entries[index - 1], entries[index + 1]];
  if (previous === undefined && next === undefined) return [rangeOf(map)[0], map.flow ? rangeOf(map)[1] : end, "{}"];
  if (map.flow) return previous ? [rangeOf(previous.value)[1], end, ""] : [start, rangeOf(next?.key ?? null)[0], ""];
  return [lineEnd(text, lineStart(text, start)), lineEnd(text, end), ""];
}

function lineStart(text: string, offset: number): number {
  return text.lastIndexOf("\n", offset - 1) + 1;
}

/** Where the line break stands that ends the text before `offset`. A block's range runs past its last line break. */
function lineEnd(text: string, offset: number): number {
  const found = text.indexOf("\n", offset - 1);
  if (found < 0) return text.length;
  return text[found - 1] === "\r" ? found - 1 : found;
}
