import { isMap, valueAt, type Path } from "../../constructs/core";
import type { FleetSource } from "../../stacks/fleet/source";

/** A value in one of the user's files, which remembers where it stands. It may be of any type, or absent. */
export class SourceNode {
  constructor(
    readonly source: FleetSource,
    readonly path: Path = [],
  ) {}

  /** A value that was worked out from a piece, and is reported at that piece's line. */
  static standingAt({ source, path }: SourceNode, data: unknown): SourceNode {
    return new SourceNode({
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

  get items(): SourceNode[] {
    return Array.isArray(this.value) ? this.value.map((_, index) => this.at(index)) : [];
  }

  at(...path: Path): SourceNode {
    return new SourceNode(this.source, [...this.path, ...path]);
  }

  /** This piece and all below it, parents first. */
  *walk(): Iterable<SourceNode> {
    yield this;
    for (const child of [...this.items, ...this.keys.map((key) => this.at(key))]) yield* child.walk();
  }
}
