import { endOfGroup, parseTemplate } from "./template";

const TRAVERSAL = /(?<![\w.]|\w-)[A-Za-z_][\w-]*(\.[A-Za-z_][\w-]*)+/g;
const LOOP = /\bfor\s+([\w-]+)(?:\s*,\s*([\w-]+))?\s+in\b/g;
const BUILT_IN = ["count", "each", "path", "self", "terraform"];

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

/** The names of the variables that a template refers to. */
export function variablesIn(template: string): string[] {
  return referencesIn(template).flatMap((address) => (address.startsWith("var.") ? address.slice(4) : []));
}
