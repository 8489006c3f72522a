import { readFileSync } from "node:fs";
import { parseDocument } from "yaml";
import { example } from "../../support/synth";

const read = (name: string) => parseDocument(readFileSync(example(`${name}.yaml`), "utf8"));

const firstCluster = (name: string) => Object.keys(read(name).toJS().clusters)[0];

/** An example's text after edits. A path starts inside its first cluster, and `undefined` deletes. */
export function edited(name: string, edits: Record<string, unknown> = {}) {
  const document = read(name);
  const cluster = firstCluster(name);
  for (const [path, value] of Object.entries(edits)) {
    const steps = ["clusters", cluster, ...path.split(".")];
    if (value === undefined) document.deleteIn(steps);
    else document.setIn(steps, document.createNode(value));
  }
  return document.toString();
}
