import type { QueueSpec } from "../schema";
import type { Rule } from "../../../core";

export const nameAndPrefix: Rule<QueueSpec> = {
  name: "queue/name-and-prefix",
  severity: "error",
  summary: "A queue has both a name and a name prefix.",
  *check({ name, namePrefix }) {
    if (name === undefined || namePrefix === undefined) return;
    yield { path: ["namePrefix"], message: 'The queue already has a "name".', fix: "Keep one of the two." };
  },
};
