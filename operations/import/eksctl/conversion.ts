import { partitionOf } from "../../../constructs/aws/names";
import { formatPath, freeName, quote, type AnyMap, type Path, type Problem } from "../../../constructs/core";
import { ImportDraft } from "../draft";
import type { SourceNode } from "../source-node";

/** The Terraform address of the cluster, in its `infra` stack. */
export const CLUSTER_ADDRESS = "aws_eks_cluster.cluster";

/** A cluster of a fleet file as it grows from a ClusterConfig. Whatever setting nothing has read is lost, and is said to be. */
export class Conversion extends ImportDraft {
  /** The fleet's Terraform variables. */
  readonly variables: AnyMap = {};
  readonly region: string;
  /** The text that stands where a number or a switch belongs. It may be a placeholder without a value. */
  readonly untyped = new ImportDraft(this.key, this.problems);
  private readonly read = new Set<string>();
  private readonly entered = new Set<string>();

  constructor(
    readonly config: SourceNode,
    problems: Problem[],
  ) {
    super(config.at("metadata", "name").text ?? "", problems);
    this.region = config.at("metadata", "region").text ?? "";
  }

  /** Counts a setting as read, with all below it. */
  use(piece: SourceNode): SourceNode {
    this.read.add(JSON.stringify(piece.path));
    piece.path.forEach((_, length) => this.entered.add(JSON.stringify(piece.path.slice(0, length))));
    return piece;
  }

  text(piece: SourceNode): string | undefined {
    return piece.text === undefined ? undefined : this.use(piece).text;
  }

  texts(piece: SourceNode): string[] {
    return piece.items.flatMap((item) => this.text(item) ?? []);
  }

  /** A switch, which may be absent. */
  flag(piece: SourceNode): boolean | undefined {
    const text = piece.text?.toLowerCase() ?? "";
    if (!/^(true|yes|on|false|no|off)$/.test(text)) return this.keepUntyped(piece);
    this.use(piece);
    return /^(true|yes|on)$/.test(text);
  }

  number(piece: SourceNode): number | undefined {
    return typeof piece.value === "number" ? Number(this.use(piece).value) : this.keepUntyped(piece);
  }

  private keepUntyped(piece: SourceNode): undefined {
    if (piece.text !== undefined) this.untyped.set([piece.path.join(".")], piece.text, piece);
  }

  /** Labels or tags, as they were typed. */
  textMap(piece: SourceNode): Record<string, string> | undefined {
    if (piece.keys.length === 0) return undefined;
    return Object.fromEntries(piece.keys.map((key) => [key, this.text(piece.at(key)) ?? ""]));
  }

  /** Writes a setting, unless there is no value. Without one given, it is the piece's own. */
  put(path: Path, from: SourceNode, ...given: [unknown?]): void {
    const value = given.length > 0 ? given[0] : structuredClone(this.use(from).value);
    if (value !== undefined && value !== null && JSON.stringify(value) !== "[]") this.set(path, value, from);
  }

  /** Copies the settings that differ only in name. `names` goes from eksctl's to Keelson's. */
  copy(to: Path, from: SourceNode, names: Readonly<Record<string, string>>): void {
    for (const [theirs, ours] of Object.entries(names))
      this.put([...to, ...ours.split(".")], from.at(...theirs.split(".")));
  }

  append(path: Path, from: SourceNode, items: readonly unknown[]): void {
    const earlier = this.get(...path);
    this.put(path, from, [...(Array.isArray(earlier) ? (earlier as unknown[]) : []), ...items]);
  }

  /** Adds a block of plain Terraform to the `infra` stack, and gives its address. */
  terraform(kind: "resource" | "data", type: string, label: string, from: SourceNode, body: AnyMap): string {
    const name = label.replace(/[^\w-]+/g, "_").replace(/^(?![A-Za-z_])/, "_");
    this.set(["terraform", "infra", kind, type, name], JSON.parse(JSON.stringify(body)), from);
    return `${kind === "data" ? "data." : ""}${type}.${name}`;
  }

  /** A key for a map's new entry, which no other has. */
  freeKey(path: Path, wanted: string): string {
    const stem =
      wanted
        .replace(/[^A-Za-z0-9]+/g, "-")
        .slice(0, 58)
        .replace(/^-|-$/g, "") || "entry";
    return freeName(stem, (key) => this.get(...path, key) !== undefined);
  }

  awsPolicy(path: string): string {
    return `arn:${partitionOf(this.region)}:iam::aws:policy/${path}`;
  }

  /** Notes a setting that has another form now, if it is given. */
  converted(piece: SourceNode, message: string, fix = ""): void {
    if (piece.isGiven) this.changed(this.use(piece), message, fix);
  }

  /** Notes a setting that cannot be kept, if it is given. */
  lost(piece: SourceNode, message: string, fix = ""): void {
    if (piece.isGiven) this.dropped(this.use(piece), message, fix);
  }

  noteUnread(piece = this.config): void {
    const path = JSON.stringify(piece.path);
    const children = [...piece.items, ...piece.keys.map((key) => piece.at(key))];
    if (this.read.has(path) || !piece.isGiven || (typeof piece.value === "object" && children.length === 0)) return;
    if (this.entered.has(path)) for (const child of children) this.noteUnread(child);
    else {
      const name = formatPath(piece.path.slice(piece.path.findLastIndex((step) => typeof step === "string")));
      const fix = 'Check its spelling and its value. "transform" and "terraform" reach what has no key.';
      this.dropped(piece, `Import has no place for ${quote(name)}, and leaves it out.`, fix);
    }
  }
}
