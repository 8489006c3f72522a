import { isDestructive, targetOf, type Change } from "./change";

export interface Acknowledged {
  readonly changes: Change[];
  /** What to say of the flags that acknowledged nothing. */
  readonly notes: string[];
}

/** Marks the destructive changes that `STACK:ADDRESS`, `STACK:*` or an address that only one stack has names. */
export function acknowledge(changes: readonly Change[], flags: readonly string[]): Acknowledged {
  const named = new Set<Change>();
  const notes: string[] = [];
  for (const flag of flags) {
    const found = changes.filter(
      (change) => isDestructive(change) && [targetOf(change), change.address, `${change.stack}:*`].includes(flag),
    );
    const stacks = [...new Set(found.map(({ stack }) => stack))];
    if (stacks.length === 1) for (const change of found) named.add(change);
    else if (stacks.length === 0)
      notes.push(`Nothing is replaced or destroyed at ${flag}, so it needs no acknowledgement.`);
    else
      notes.push(
        `${flag} is in several stacks, so it acknowledges none. Write ${stacks.map((stack) => `${stack}:${flag}`).join(" or ")}.`,
      );
  }
  return { changes: changes.map((change) => (named.has(change) ? { ...change, acknowledged: true } : change)), notes };
}
