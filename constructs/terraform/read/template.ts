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
    else if (code.startsWith("$${", at)) at += 3;
    else at = code.startsWith("${", at) ? endOfGroup(code, at + 1) : at + 1;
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
