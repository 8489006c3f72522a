import type { Rule } from "../../../constructs/core";
import type { FleetSubject } from "./subject";

const TYPE_OF = { string: "string", number: "number", bool: "boolean", list: "object" };

export const variableDefault: Rule<FleetSubject> = {
  name: "variable/invalid-default",
  severity: "error",
  summary: "A variable's default is of another type, or would put a secret in the synthesized JSON.",
  *check({ variables }) {
    for (const [name, { type, sensitive, default: value }] of Object.entries(variables)) {
      if (value === undefined) continue;
      const path = ["variables", name, "default"];
      if (sensitive) {
        yield {
          path,
          message: "A default stands in the synthesized JSON, and this variable is sensitive.",
          fix: `Remove it, and give the value as a workspace variable or in TF_VAR_${name}.`,
        };
      } else if (typeof value !== TYPE_OF[type]) {
        yield {
          path,
          message: `This default is not a ${type}.`,
          fix: 'Correct it (text goes in quotes), or set "type".',
        };
      }
    }
  },
};
