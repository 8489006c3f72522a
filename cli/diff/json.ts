import type { Change } from "../../operations/diff/change";

export function asJson(changes: readonly Change[]): { changes: object[] } {
  return {
    changes: changes.map(
      ({ stack, address, effect, path, before = null, after = null, why, object, widensIam, acknowledged }) => ({
        stack,
        address,
        effect,
        path,
        before,
        after,
        why,
        object,
        widensIam,
        acknowledged,
      }),
    ),
  };
}
