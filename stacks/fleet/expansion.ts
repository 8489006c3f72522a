import { refusal } from "../../constructs/core/problem";
import { LIMITS } from "../../constructs/core/files";
import type { FleetSource } from "./read/source";

interface Size {
  values: number;
  characters: number;
}

/** Counts what a fleet amounts to once each cluster has its own copy of its profiles and files, and stops at the limits. */
export class Expansion {
  private readonly total: Size = { values: 0, characters: 0 };
  private readonly read = { bytes: 0, values: 0 };
  private readonly sizes = new WeakMap<object, Size>();

  constructor(private readonly source: FleetSource) {}

  /** Counts settings that one more cluster takes. */
  count(settings: unknown): void {
    const size = this.sizeOf(settings);
    for (const measure of ["values", "characters"] as const) {
      if ((this.total[measure] += size[measure]) <= LIMITS.fleet[measure]) continue;
      throw refusal(
        "file/too-large",
        `With their profiles and files, the clusters expand to over ${LIMITS.fleet[measure]} ${measure}, which is more than Keelson handles.`,
        "Split the fleet into several files, or move large values and objects into a chart.",
        { file: this.source.file, line: this.source.locate?.(["clusters"]).line, path: ["clusters"] },
      );
    }
  }

  /** Counts a file that the fleet names, once. */
  countFile(file: string, bytes: number, documents: readonly FleetSource[]): void {
    this.read.bytes += bytes;
    for (const { data } of documents) this.read.values += this.sizeOf(data).values;
    if (this.read.bytes <= LIMITS.includedBytes && this.read.values <= LIMITS.values) return;
    throw refusal(
      "file/too-large",
      `With this one, the fleet's values files and manifests pass ${LIMITS.includedBytes / 1024 / 1024} MiB or ${LIMITS.values} values, which is more than Keelson reads.`,
      "Split the fleet into several files, or move large objects into a chart.",
      { file },
    );
  }

  /** What aliases and profiles share is measured once. */
  private sizeOf(value: unknown): Size {
    if (typeof value !== "object" || value === null)
      return { values: 1, characters: typeof value === "string" ? value.length : 0 };
    let size = this.sizes.get(value);
    if (size !== undefined) return size;
    this.sizes.set(value, (size = { values: 1, characters: 0 }));
    for (const [key, item] of Array.isArray(value) ? value.entries() : Object.entries(value)) {
      const inner = this.sizeOf(item);
      size.values += inner.values;
      size.characters += inner.characters + (typeof key === "string" ? key.length : 0);
    }
    return size;
  }
}
