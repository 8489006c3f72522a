// The placeholders of envsubst, Flux, Terraform, Helm, Kustomize and tutorials. Each is filled or refused.
import { isMap, listOf, type Path } from "../../constructs/core";
import { some } from "../../constructs/core/wording";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";

export type PlaceholderValues = ReadonlyMap<string, string>;

const PLACEHOLDER = new RegExp(
  [
    /\$\$\{|%%\{/,
    /\$\{(?<braces>(?:[^{}\n]|\{[^{}\n]{0,200}\}){1,300})\}/,
    /\{\{-?(?<template>[^{}\n]{1,300}?)-?\}\}/,
    /\$\((?<parentheses>[A-Za-z_]\w*)\)/,
    /(?<!\$)\$(?<bare>[A-Za-z_]\w*)/,
    /(?<!<)<(?<angles>[A-Za-z][\w .:/#-]{1,200})>/,
    /\b__(?<underscores>[A-Z][A-Z0-9_]{0,100}[A-Z0-9])__/,
    /%\{~?\s*(?<directive>if|for)\b[^}\n]{0,300}\}/,
  ]
    .map(({ source }) => source)
    .join("|"),
  "g",
);

const SCRIPT_KEYS = ["userData", "preBootstrapCommands", "overrideBootstrapCommand"];
/** Those that print as they were typed, which `1.30` and `007` would not. */
const NUMBER_OR_BOOLEAN = /^(true|false|-?(0|[1-9]\d{0,11})(\.\d{0,2}[1-9])?)$/;
const WITH_DEFAULT = /^(\w+):[-=](.*)$/;
/** A reference or a call, which no shell could expand. */
const TERRAFORM_EXPRESSION = /^[A-Za-z_]\w*[.(]/;
/** IAM fills these itself. */
const POLICY_VARIABLE = /^([a-z][\w-]*:[A-Za-z]|[*?$]$)/;

interface Found {
  readonly written: string;
  /** The name of the group that matched. An escape has none. */
  readonly form?: string;
  readonly name: string;
  readonly fallback?: string;
}

function foundIn(written: string, groups: Record<string, string | undefined> = {}): Found {
  const [form, content = ""] = Object.entries(groups).find(([, text]) => text !== undefined) ?? [];
  const [, name = nameOf(content), fallback] = (form === "braces" && WITH_DEFAULT.exec(content)) || [];
  return { written, form, name, fallback };
}

function nameOf(text: string): string {
  return text.trim().replace(/^\./, "");
}

/** Whether a script gives a variable a value of its own. */
function assigns(script: string, name: string): boolean {
  const assignment = `(^|[\\s;])(\\$?${name} ?=(?! ?["']?\\$\\{?${name}\\b)|(for|read( -\\w+)*) ${name}\\b)`;
  return /^\w+$/.test(name) && new RegExp(assignment, "m").test(script);
}

function isScript(path: Path, text: string): boolean {
  const isSettings = /^\s*(\[settings\b|kind: NodeConfig)/m.test(text) && !/^#(!|cloud-config)/m.test(text);
  return path.some((step) => SCRIPT_KEYS.includes(String(step))) && !isSettings;
}

/** Whether something other than a template is likely meant, outside a script. */
function isLiteral({ form, name }: Found, path: Path): boolean {
  if (form === "braces") return POLICY_VARIABLE.test(name);
  // Such as "$Latest".
  if (form === "bare") return /^[A-Z]\w*[a-z]/.test(name);
  // The kubelet expands these in a container, and Helm those in the values that a chart passes to `tpl`.
  if (form === "parentheses") return path.some((step) => /^(env|args|command)$/.test(String(step)));
  // EKS fills these in the username of an access entry.
  if (form === "template" && path[0] === "access") return /^SessionName(Raw)?$/.test(name);
  return form === "template" && path[0] === "values" && /^(Release|Chart)\./.test(name);
}

export class Placeholders {
  private readonly values: PlaceholderValues;
  private readonly used = new Set<string>();
  /** Those that were read and got no value, as written. An escaped one, or one inside a given value, is not among them. */
  private readonly unset = new Set<string>();
  /** Those among them that Terraform would have filled, also in a script. */
  private readonly ofTerraform = new Set<string>();

  constructor(variables: PlaceholderValues) {
    this.values = new Map([...variables].map(([name, value]) => [nameOf(name), value]));
  }

  get unused(): string[] {
    return [...this.values.keys()].filter((name) => !this.used.has(name));
  }

  /** A document with its placeholders filled. `terraform` holds the variables of a Terraform template, if it is one. */
  fill(draft: ImportDraft, document: SourceNode, terraform?: PlaceholderValues): SourceNode {
    const fillText = (text: string, path: Path, locals = terraform): string =>
      text.replace(PLACEHOLDER, (written: string, ...rest: unknown[]) => {
        const { form, name, fallback } = foundIn(written, rest.at(-1) as Record<string, string>);
        const piece = document.at(...path);
        if (form === undefined) {
          if (!terraform)
            draft.changed(piece, `"${written}" is a template's way to write "${written.slice(1)}", and is unescaped.`);
          return written.slice(1);
        }
        const local = form === "braces" ? locals?.get(name) : undefined;
        if (local !== undefined && !this.values.has(name)) return fillText(local, path, new Map());
        const inScript = isScript(path, text);
        if (inScript && (form === "parentheses" || (form === "bare" && (terraform || assigns(text, name)))))
          return written;
        this.used.add(name);
        const value = this.values.get(name) ?? (inScript ? undefined : fallback);
        if (value !== undefined && !this.values.has(name))
          draft.changed(piece, `${written} takes its default.`, "Use --set for another value, or to keep this text.");
        if (value !== undefined) return value;
        this.unset.add(written);
        if (terraform && form === "braces") this.ofTerraform.add(written);
        return written;
      });
    const { spelling } = document.source;
    const typed = new Map<string, string>();
    const visit = (value: unknown, path: Path): unknown => {
      if (typeof value === "string") {
        const text = fillText(value, path);
        // envsubst and Flux fill the text before it is parsed. In HCL, a lone reference keeps its type.
        const isUnquoted = spelling ? spelling(path) !== undefined : /^\$\{[^}]*\}$/.test(value);
        if (text === value || !isUnquoted || !NUMBER_OR_BOOLEAN.test(text)) return text;
        typed.set(JSON.stringify(path), text);
        return JSON.parse(text);
      }
      if (Array.isArray(value)) return value.map((item, index) => visit(item, [...path, index]));
      if (!isMap(value)) return value;
      const entries = Object.entries(value);
      return Object.fromEntries(entries.map(([key, item]) => [fillText(key, path), visit(item, [...path, key])]));
    };
    return new SourceNode({
      ...document.source,
      data: visit(document.value, []),
      spelling: (path) => typed.get(JSON.stringify(path)) ?? spelling?.(path),
    });
  }

  /**
   * Refuses those that would reach the cluster. In a script, the shell's own stay. So do the forms that `isOwnText` allows
   * in chart values, where alert rules and dashboards have their own.
   */
  review(draft: ImportDraft, { isOwnText }: { isOwnText?: (form?: string) => boolean } = {}): void {
    const said = new Set<string>();
    const ownText: string[] = [];
    for (const { path, value } of new SourceNode({ data: draft.block, folder: "." }).walk()) {
      const text = typeof value === "string" ? value : "";
      const kept = new Set<string>();
      for (const match of `${path.at(-1)}\n${text}`.matchAll(PLACEHOLDER)) {
        const found = foundIn(match[0], match.groups);
        const { written, form, name } = found;
        if (!this.unset.has(written)) continue;
        const isTerraform =
          form === "directive" ||
          (form === "braces" && (this.ofTerraform.has(written) || TERRAFORM_EXPRESSION.test(name)));
        if (!isTerraform && isScript(path, text)) {
          const isDoubtful = form === "template" || form === "underscores" || /^\$\{\w+\}$|^<[A-Z_]+>$/.test(written);
          if (isDoubtful && !assigns(text, name)) kept.add(written);
        } else if (!isTerraform && path[0] === "values" && isOwnText?.(form)) ownText.push(written);
        else if (!isLiteral(found, path) && !said.has(name)) {
          said.add(name);
          refuse(draft, draft.originOf(path), found);
        }
      }
      if (kept.size === 0) continue;
      draft.report(draft.originOf(path), {
        rule: "import/unset-variable",
        severity: "warning",
        message: `The user data keeps ${listOf([...kept], "and")} as written, for the node's shell.`,
        fix: "Use --set for any that should be filled in now.",
      });
    }
    if (ownText.length > 0)
      draft.changed(
        draft.originOf(["values"]),
        `The values keep ${some(ownText)} as written.`,
        "Use --set for any that should be filled in now.",
      );
  }
}

function refuse(draft: ImportDraft, piece: SourceNode | undefined, { written, form, name }: Found): void {
  if (form === "directive" || name.includes("=")) {
    const fix = 'Import what it gave: "kubectl get nodepools,ec2nodeclasses -o yaml | keelson import -".';
    draft.refuse(piece, "import/template", `Only the template's own program can work out ${written}.`, fix);
    return;
  }
  const assignment = /^[\w.-]+$/.test(name) ? `${name}=VALUE` : `'${name.replaceAll("'", "'\\''")}=VALUE'`;
  const message = `${written} has no value, and the cluster would get it as plain text.`;
  draft.refuse(piece, "import/unset-variable", message, `Add --set ${assignment}.`);
}
