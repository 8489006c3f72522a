// `{ $variable: NAME }` becomes a placeholder shaped like a token, so that schemas and rules treat it as unknown.
import { randomBytes } from "node:crypto";
import { isMap, mapValues } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { Problem } from "../../constructs/core/problem";
import { quote, suggest } from "../../constructs/core/wording";
import type { FleetSettings } from "./settings";

type Variables = FleetSettings["variables"];

// Random, so that no text in a file can spell a placeholder. It never reaches the output.
const PREFIX = `TfToken[variable.${randomBytes(8).toString("hex")}.`;
const NUMBER_STEP = -(2 ** 970);

export function markVariables(settings: unknown, variables: Variables): { marked: unknown; problems: Problem[] } {
  const problems: Problem[] = [];
  const names = Object.keys(variables);
  const mark = (value: unknown, path: Path): unknown => {
    if (Array.isArray(value)) return value.map((item, index) => mark(item, [...path, index]));
    if (!isMap(value)) return value;
    if (!Object.hasOwn(value, "$variable")) return mapValues(value, (item, key) => mark(item, [...path, key]));

    const name = typeof value.$variable === "string" ? value.$variable : JSON.stringify(value.$variable);
    if (!names.includes(name) || Object.keys(value).length > 1) {
      const complaint = names.includes(name)
        ? {
            message: '"$variable" stands beside other keys.',
            fix: "A variable takes the place of the whole value: remove the other keys.",
          }
        : {
            message: `The variable ${quote(name)} is not declared.`,
            fix: suggest(name, names, 'Declare it under "variables".'),
          };
      problems.push({ rule: "variable/invalid-reference", severity: "error", path, ...complaint });
    }
    const type = variables[name]?.type;
    if (type === "number") return NUMBER_STEP * (names.indexOf(name) + 1);
    return type === "list" ? [`#{${PREFIX}${name}]}`] : `\${${PREFIX}${name}]}`;
  };
  return { marked: mark(settings, []), problems };
}

/** The name of the variable that a checked fleet's value stands for, if it stands for one. */
export function variableName(value: unknown, variables: Variables): string | undefined {
  if (typeof value === "number")
    return value <= NUMBER_STEP ? Object.keys(variables)[value / NUMBER_STEP - 1] : undefined;
  const [text, sigil] = Array.isArray(value) && value.length === 1 ? [value[0] as unknown, "#"] : [value, "$"];
  return typeof text === "string" && text.startsWith(`${sigil}{${PREFIX}`)
    ? text.slice(PREFIX.length + 2, -2)
    : undefined;
}
