import type { Path, Rule } from "../../../core";
import type { Platform } from "../../cluster";

export const clusterMadeHere: Rule<readonly (Platform & { readonly path: Path })[]> = {
  name: "keelson/cluster-made-here",
  severity: "warning",
  summary: "An app looks up a cluster that it makes, and so loses what synth knows of its nodes and its network.",
  *check(platforms) {
    for (const { kind, name, path } of platforms.filter(({ existing }) => existing)) {
      const made = platforms.find((one) => !one.existing && one.kind === kind && one.name === name);
      if (made === undefined) continue;
      yield {
        path,
        message: `${made.path[0]} makes a cluster of this name. What goes on this look-up gets none of the tolerations and network settings that it needs.`,
        fix: "If it is the same cluster, call that construct's inStack(stack, id) in place of fromExisting.",
      };
    }
  },
};
