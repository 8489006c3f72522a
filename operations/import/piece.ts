import { isMap, valueAt, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { FleetSource } from "../../stacks/fleet/read/source";

/** A value in one of the user's files, which remembers where it stands. It may be of any type, or absent. */
export class Piece {
  constructor(
    readonly source: FleetSource,
    readonly path: Path = [],
  ) {}

  /** A value that was worked out from a piece, and is reported at that piece's line. */
  static standingAt({ source, path }: Piece, data: unknown): Piece {
    return new Piece({
      data,
      file: source.file,
      folder: source.folder,
      locate: () => source.locate?.(path) ?? { line: 1 },
    });
  }

  get value(): unknown {
    return valueAt(this.source.data, this.path);
  }

  get isGiven(): boolean {
    return this.value !== undefined && this.value !== null;
  }

  /** A scalar as it was typed. */
  get text(): string | undefined {
    const { value } = this;
    if (typeof value === "string") return value;
    return this.isGiven && typeof value !== "object"
      ? (this.source.spelling?.(this.path) ?? JSON.stringify(value))
      : undefined;
  }

  get keys(): string[] {
    return isMap(this.value) ? Object.keys(this.value) : [];
  }

  get items(): Piece[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.at(index)) : [];
  }

  at(...path: Path): Piece {
    return new Piece(this.source, [...this.path, ...path]);
  }

  /** This piece and all below it, parents first. */
  *walk(): Iterable<Piece> {
    yield this;
    for (const child of [...this.items, ...this.keys.map((key) => this.at(key))]) yield* child.walk();
  }
}

/** Sets a value, and makes the maps on the way to it. */
export function setAt(root: AnyMap, path: Path, value: unknown): void {
  const parent = path.slice(0, -1).reduce<object>((map, step) => {
    const child = valueAt(map, [step]);
    return typeof child === "object" && child !== null ? child : define(map, step, {});
  }, root);
  define(parent, path.at(-1) ?? "", value);
}

// Not an assignment, for which "__proto__" is no ordinary key.
function define<Value>(map: object, key: string | number, value: Value): Value {
  Reflect.defineProperty(map, key, { value, enumerable: true, writable: true, configurable: true });
  return value;
}

/** Removes a map's key, and gives its value. With `prune`, maps that are left empty go too. */
export function takeAt(root: AnyMap, path: Path, { prune = false } = {}): unknown {
  const [value, parent] = [valueAt(root, path), valueAt(root, path.slice(0, -1))];
  if (value === undefined || !isMap(parent)) return undefined;
  Reflect.deleteProperty(parent, path.at(-1) ?? "");
  if (prune && path.length > 1 && Object.keys(parent).length === 0) takeAt(root, path.slice(0, -1), { prune });
  return value;
}

/** A copy without the keys that have no value, which Kubernetes treats as absent. */
export function withoutNulls(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(withoutNulls);
  if (!isMap(value)) return value;
  return Object.fromEntries(
    Object.entries(value).flatMap(([key, item]) => (item === null ? [] : [[key, withoutNulls(item)]])),
  );
}
