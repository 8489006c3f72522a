import { dirname } from "node:path";
import { refusal } from "../../constructs/core/problem";
import { readBytes } from "../../constructs/core/files";
import type { FleetSource } from "./read/source";
import { parseYamlDocuments } from "../../constructs/core/yaml";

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
