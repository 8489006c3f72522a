/** Whether text fits a pattern with `*` and `?`. It keeps the set of positions that the pattern so far can reach. */
export function matchesWildcards(pattern: string, text: string): boolean {
  let reached = [0];
  for (const character of pattern) {
    const [first] = reached;
    if (first === undefined) return false;
    reached =
      character === "*"
        ? Array.from({ length: text.length - first + 1 }, (_, skipped) => first + skipped)
        : reached.filter((at) => at < text.length && [text[at], "?"].includes(character)).map((at) => at + 1);
  }
  return reached.includes(text.length);
}
