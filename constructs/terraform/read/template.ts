// Enough of Terraform's syntax to follow what CDKTF writes. Whatever else an expression holds is compared as text.

export type Piece = { readonly text: string } | { readonly code: string };

const CLOSERS: Readonly<Record<string, string>> = { "(": ")", "[": "]", "{": "}" };

/** Splits a template into unescaped text and the code of its `${…}` parts. */
export function parseTemplate(template: string): Piece[] {
  const pieces: Piece[] = [];
  const start = /\$\$\{|%%\{|\$\{/g;
  let done = 0;
  for (let match = start.exec(template); match !== null; match = start.exec(template)) {
    const isEscape = match[0].length === 3;
    const end = isEscape ? start.lastIndex : endOfGroup(template, match.index + 1);
    pieces.push(
      { text: template.slice(done, match.index) },
      isEscape ? { text: match[0].slice(1) } : { code: template.slice(match.index + 2, end - 1).trim() },
    );
    done = start.lastIndex = end;
  }
  pieces.push({ text: template.slice(done) });
  return pieces.filter((piece) => "code" in piece || piece.text !== "");
}

/** The index after the bracket or quote that closes the one at `start`. */
export function endOfGroup(code: string, start: number): number {
  const isString = code[start] === '"';
  const closer = isString ? '"' : CLOSERS[code.charAt(start)];
  let at = start + 1;
  while (at < code.length && code[at] !== closer) {
    if (!isString) at = opensGroup(code.charAt(at)) ? endOfGroup(code, at) : at + 1;
    else if (code[at] === "\\") at += 2;
    else if (code.startsWith("$${", at) || code.startsWith("%%{", at)) at += 3;
    else at = code.startsWith("${", at) || code.startsWith("%{", at) ? endOfGroup(code, at + 1) : at + 1;
  }
  return at + 1;
}

function opensGroup(character: string): boolean {
  return character === '"' || character in CLOSERS;
}

/** What stands inside `code`, when all of it is one group that opens with `opener`. */
export function inside(code: string, opener: string): string | undefined {
  const isOneGroup = code.startsWith(opener) && endOfGroup(code, opener.length - 1) === code.length;
  return isOneGroup ? code.slice(opener.length, -1).trim() : undefined;
}

/** Splits code at the separators that are in no bracket or string. */
export function split(code: string, separators: string): string[] {
  const parts: string[] = [];
  let [start, at] = [0, 0];
  while (at < code.length) {
    if (separators.includes(code.charAt(at))) {
      parts.push(code.slice(start, at));
      start = at + 1;
    }
    at = opensGroup(code.charAt(at)) ? endOfGroup(code, at) : at + 1;
  }
  return [...parts, code.slice(start)].map((part) => part.trim()).filter(Boolean);
}

const TRAVERSAL = /(?<![\w.]|\w-)[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*)+/g;
const LOOP = /\bfor\s+([\w-]+)(?:\s*,\s*([\w-]+))?\s+in\b/g;
const BUILT_IN = ["action", "count", "each", "path", "self", "terraform"];

/** The addresses that a template refers to, such as `var.size`, `aws_vpc.main` and `data.aws_region.here`. */
export function referencesIn(template: string): string[] {
  const code = codeOf(template);
  const local = [...BUILT_IN, ...[...code.matchAll(LOOP)].flatMap(([, ...names]) => names)];
  return [...code.matchAll(TRAVERSAL)].flatMap(([traversal]) => {
    const [root = "", name = "", ...rest] = traversal.split(".");
    const isIterator = /^(key|value)$/.test(name) && !/^(var|local|module)$/.test(root);
    if (local.includes(root) || isIterator) return [];
    return [root, name, ...(root === "data" || root === "ephemeral" ? rest.slice(0, 1) : [])].join(".");
  });
}

/** All of a template's code, without the text in and around it. */
function codeOf(template: string): string {
  return parseTemplate(template)
    .flatMap((piece) => ("code" in piece ? piece.code : (piece.text.match(/(?<=%\{)[^}]*/g) ?? [])))
    .map(withoutStrings)
    .join(" ");
}

function withoutStrings(code: string): string {
  let [rest, done] = ["", 0];
  for (let start = code.indexOf('"'); start >= 0; start = code.indexOf('"', done)) {
    const end = endOfGroup(code, start);
    rest += `${code.slice(done, start)} ${codeOf(code.slice(start + 1, end - 1))} `;
    done = end;
  }
  return rest + code.slice(done);
}
