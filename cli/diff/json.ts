import type { Change } from "../../operations/diff/change";
import type { FleetEdit } from "../../operations/diff/keys";

export function asJson(changes: readonly Change[], edits: readonly FleetEdit[] = []): { changes: object[] } {
  const lines = new Map<string | undefined, number | undefined>(edits.map(({ key, line }) => [key, line]));
  return {
    changes: changes.map(({ stack, address, effect, path, before = null, after = null, why, type: _, ...rest }) => ({
      stack,
      address,
      effect,
      path,
      before,
      after,
      why,
      ...rest,
      line: lines.get(rest.key),
    })),
  };
}
