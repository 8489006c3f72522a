import type { Path } from "../../../core/path";
import type { Finding } from "../../../core/rule";
import { isBefore } from "./subject";

/** A finding when a pool or class uses what the chosen Karpenter does not have yet. */
export function tooNew(karpenterVersion: string, since: string, what: string, path: Path): Finding[] {
  if (!isBefore(karpenterVersion, since)) return [];
  return [
    {
      path,
      message: `${what} came with Karpenter ${since}, so ${karpenterVersion} would refuse or ignore it.`,
      fix: `Use Karpenter ${since} or later, or do without it.`,
    },
  ];
}
