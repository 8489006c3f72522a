import { dirname } from "node:path";
import { readBytes, refusal, type Path } from "../../constructs/core";
import { parseYamlDocuments } from "../../constructs/core/yaml";

/** A fleet's data as it was read, before profiles and defaults. */
export interface FleetSource {
  readonly data: unknown;
  /** The file's name as the user gave it. Absent for a typed object. */
  readonly file?: string;
  /** The folder that local paths in the fleet start from. */
  readonly folder: string;
  /** Where a value stands, or its nearest parent when the file lacks it. */
  locate?(path: Path): { readonly line: number };
  /** An unquoted value as it was typed: `1.30`, not 1.3. */
  spelling?(path: Path): string | undefined;
}

export function readFleetFile(file: string): FleetSource {
  return parseFleet(readBytes(file), file);
}

/** Reads a fleet from memory. `file` names it in problems, and its folder is where local paths start. */
export function parseFleet(content: Buffer | string, file: string): FleetSource {
  const [first, second] = parseYamlDocuments(content, file, "fleet");
  if (second !== undefined) {
    const message = "A second document starts here, and a fleet file is one.";
    throw refusal("file/several-documents", message, 'Put all clusters under one "clusters" key.', {
      file,
      line: second.locate([]).line,
    });
  }
  return first ?? { data: undefined, file, folder: dirname(file), locate: () => ({ line: 1 }) };
}
