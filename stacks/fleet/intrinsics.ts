// `$variable`, `$cluster`, `$terraform` and `$join`. What only Terraform will know becomes a placeholder shaped like a
// token, so that schemas and rules treat it as unknown. Each stack turns its placeholders into real tokens.
import { randomBytes } from "node:crypto";
import type { Issue } from "../../constructs/core/fields";
import { isMap, mapValues, valueAt, type AnyMap } from "../../constructs/core/maps";
import type { Path, Problem } from "../../constructs/core/problem";
import { quote, suggest } from "../../constructs/core/wording";
import { inside } from "../../constructs/terraform/read/template";
import type { ClusterKind } from "./cluster-kind";
import type { FleetSettings } from "./settings";

const FORMS = ["$variable", "$cluster", "$terraform", "$join"] as const;
type Form = (typeof FORMS)[number];

export const FORM_REFUSALS = {
  "variable/invalid-reference": "`$variable` names no declared variable, or stands beside other keys.",
  "fleet/invalid-form": "`$cluster` names no fact that can be known there, or a `$terraform` or `$join` is malformed.",
} as const;

/** What a placeholder stands for: a variable's name, a fact's name, or an expression. */
export interface Reference {
  readonly form: Exclude<Form, "$join">;
  readonly text: string;
}
export type ValueType = "string" | "number" | "list";

// Random, so that no text in a file can spell a placeholder. It never reaches the output.
const PREFIX = `TfToken[fleet.${randomBytes(8).toString("hex")}.`;
const PLACEHOLDER = new RegExp(String.raw`\$\{${PREFIX.replace(/[[.]/g, "\\$&")}(\d+)\]\}`);
const NUMBER_STEP = -(2 ** 970);

/** One reference always has one number, so that equal settings stay equal. */
const references: Reference[] = [];
const numbers = new Map<string, number>();

function placeholder(reference: Reference, type: ValueType): unknown {
  const key = `${reference.form} ${reference.text}`;
  const index = numbers.get(key) ?? references.push(reference) - 1;
  numbers.set(key, index);
  if (type === "number") return NUMBER_STEP * (index + 1);
  return type === "list" ? [`#{${PREFIX}${index}]}`] : `\${${PREFIX}${index}]}`;
}

/** The reference that all of a checked value stands for, if it stands for one. */
export function referenceOf(value: unknown): (Reference & { readonly type: ValueType }) | undefined {
  const typed = (index: unknown, type: ValueType): ReturnType<typeof referenceOf> => {
    const reference = references[Number(index)];
    return reference && { ...reference, type };
  };
  if (typeof value === "number") return value <= NUMBER_STEP ? typed(value / NUMBER_STEP - 1, "number") : undefined;
  const isList = Array.isArray(value) && value.length === 1;
  const text: unknown = isList ? value[0] : value;
  if (typeof text !== "string" || !text.startsWith(`${isList ? "#" : "$"}{${PREFIX}`)) return undefined;
  return typed(text.slice(PREFIX.length + 2, -2), isList ? "list" : "string");
}

/** Whether any settings so far have held a `$terraform`. Most fleets have none, and need not be searched. */
export function hasMetExpression(): boolean {
  return references.some(({ form }) => form === "$terraform");
}

/** Splits checked text into what is plain and what is a reference. */
export function partsOf(text: string): (string | Reference)[] {
  if (!text.includes(PREFIX)) return [text];
  const parts = text.split(PLACEHOLDER).map((part, index) => (index % 2 === 0 ? part : references[Number(part)]));
  return parts.filter((part): part is string | Reference => part !== "" && part !== undefined);
}

/** A value under `terraform` or `transform` as a template, without its placeholders. */
export function codeIn(value: unknown, path: Path): string {
  const text =
    typeof value === "string"
      ? partsOf(value)
          .filter((part) => typeof part === "string")
          .join("")
      : "";
  return /^(depends_on|dependsOn)$/.test(String(path.at(-2))) ? `\${${text}}` : text;
}

/** A message with each placeholder replaced by the form that it stands for. `quote` may have cut one short. */
export function withFormsNamed(message: string): string {
  return message.replace(/[$#]\{TfToken\[[\w.]*(\]\}?)?|-\d(\.\d+)?e\+29\d/g, (found) => {
    const reference = referenceOf(found.startsWith("-") ? Number(found) : found.replace("#", "$"));
    if (reference) return `{ ${reference.form}: ${reference.text} }`;
    return found.startsWith("-") ? found : "";
  });
}

/** A checked value as a file would write it, if it is or holds a reference. */
export function asWritten(value: unknown): AnyMap | undefined {
  const whole = referenceOf(value);
  if (whole) return { [whole.form]: whole.text };
  if (typeof value !== "string" || !value.includes(PREFIX)) return undefined;
  return { $join: partsOf(value).map((part) => (typeof part === "string" ? part : { [part.form]: part.text })) };
}

/** An expression has no type of its own, so it takes the one that its place asks for. */
export function retyped(value: unknown, types: readonly string[]): unknown {
  const reference = referenceOf(value);
  const type = types.includes("number") ? "number" : types.includes("array") ? "list" : undefined;
  return reference?.form === "$terraform" && type
    ? placeholder({ form: "$terraform", text: reference.text }, type)
    : undefined;
}

export function formOf(value: unknown): Form | undefined {
  return isMap(value) ? FORMS.find((form) => Object.hasOwn(value, form)) : undefined;
}

/** The settings that the cluster is made from, which cannot wait for it. */
const BEFORE_THE_CLUSTER = /^(tags|labels|network|endpoint|region|assumeRole|project|location)$/;

interface FormContext {
  readonly name: string;
  readonly kind: Pick<ClusterKind<unknown>, "facts">;
  readonly settings: AnyMap;
  readonly variables: FleetSettings["variables"];
  /** An unquoted value as it was typed. */
  spelling(path: Path): string | undefined;
}

/** Reads the forms in one cluster's settings. */
export class Intrinsics {
  readonly problems: Problem[] = [];
  private facts?: Readonly<Record<string, string | undefined>>;

  constructor(private readonly context: FormContext) {}

  mark(value: unknown, path: Path): unknown {
    if (Array.isArray(value)) return value.map((item, index) => this.mark(item, [...path, index]));
    if (!isMap(value)) return value;
    const form = formOf(value);
    if (form === undefined) return mapValues(value, (item, key) => this.mark(item, [...path, key]));

    if (Object.keys(value).length > 1) {
      const fix = "It takes the place of the whole value: remove the other keys.";
      this.refuse(form, path, { message: `"${form}" stands beside other keys.`, fix });
    }
    const given = value[form];
    if (form === "$join") return this.join(given, path);
    const text = typeof given === "string" ? given : JSON.stringify(given);
    if (form === "$variable") return this.variable(text, path);
    if (form === "$cluster") return this.fact(text, path);
    const issue = expressionIssue(given);
    if (issue) this.refuse(form, path, issue);
    return placeholder({ form, text: issue ? "null" : text.trim() }, "string");
  }

  private variable(name: string, path: Path): unknown {
    const { variables } = this.context;
    if (!Object.hasOwn(variables, name)) {
      const fix = suggest(name, Object.keys(variables), 'Declare it under "variables".');
      this.refuse("$variable", path, { message: `The variable ${quote(name)} is not declared.`, fix });
    }
    const type = variables[name]?.type;
    return placeholder({ form: "$variable", text: name }, type === "number" || type === "list" ? type : "string");
  }

  private fact(name: string, path: Path): unknown {
    const facts = name === "name" ? { name: this.context.name } : this.allFacts();
    if (!Object.hasOwn(facts, name)) {
      const fix = suggest(name, Object.keys(facts));
      this.refuse("$cluster", path, { message: `This cluster has no fact ${quote(name)}.`, fix });
    } else if (facts[name] !== undefined) {
      return facts[name];
    } else if (BEFORE_THE_CLUSTER.test(String(path[0])) && !/^(accountId|partition)$/.test(name)) {
      const message = `The cluster is made from ${quote(path[0])}, and ${quote(name)} is known only once it exists.`;
      this.refuse("$cluster", path, { message, fix: 'Use a fact that the file gives, such as "name".' });
    }
    return placeholder({ form: "$cluster", text: name }, "string");
  }

  private allFacts(): Readonly<Record<string, string | undefined>> {
    if (this.facts) return this.facts;
    const { name, kind, settings } = this.context;
    // A setting that gives a fact can itself use the name, and no other.
    this.facts = { name };
    const setting = (key: string): string | undefined => {
      const value = key === "name" ? name : valueAt(settings, [key]);
      return value === undefined ? undefined : this.text(value, [key]);
    };
    return (this.facts = { name, ...kind.facts(setting) });
  }

  private join(parts: unknown, path: Path): unknown {
    const texts = Array.isArray(parts) ? parts.map((part, index) => this.text(part, [...path, "$join", index])) : [];
    const wrong = texts.indexOf(undefined);
    if (texts.length > 0 && wrong < 0) return texts.join("");
    this.refuse("$join", wrong < 0 ? path : [...path, "$join", wrong], {
      message: '"$join" takes a list whose parts are text, or a form that gives text.',
      fix: "Write one such as { $join: [logs-, { $cluster: name }] }.",
    });
    return placeholder({ form: "$terraform", text: "null" }, "string");
  }

  private text(value: unknown, path: Path): string | undefined {
    const marked = this.mark(value, path);
    const reference = referenceOf(marked);
    if (reference?.type === "number") return String(placeholder(reference, "string"));
    if (typeof marked === "object") return undefined;
    return typeof marked === "string" ? marked : (this.context.spelling(path) ?? String(marked));
  }

  private refuse(form: Form, path: Path, { message, fix }: Issue): void {
    const rule: keyof typeof FORM_REFUSALS = form === "$variable" ? "variable/invalid-reference" : "fleet/invalid-form";
    this.problems.push({ rule, severity: "error", path, message, fix });
  }
}

function expressionIssue(given: unknown): Issue | undefined {
  const example = "Write one such as aws_s3_bucket.logs.arn.";
  if (typeof given !== "string" || given.trim() === "")
    return { message: '"$terraform" takes an expression, as text.', fix: example };
  const code = given.trim();
  if (code.startsWith("${")) return { message: "This is an expression already.", fix: 'Remove the "${" and its "}".' };
  if (inside(`(${code})`, "(") === undefined)
    return { message: `A bracket or quote in ${quote(code)} has no partner.`, fix: "Close it, or remove it." };
  const isBareName = /^(?!(true|false|null)$)[A-Za-z_][\w-]*$/.test(code);
  return isBareName ? { message: `${quote(code)} refers to nothing.`, fix: example } : undefined;
}
