import { quote, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

export const channelNeedsAutomation: Rule<NodePoolSubject> = {
  name: "gke/channel-needs-automation",
  severity: "error",
  summary: "In a release channel, GKE refuses a pool without automatic upgrades and repairs.",
  *check({ pool, cluster: { releaseChannel } }) {
    if (releaseChannel === undefined || releaseChannel === "UNSPECIFIED") return;
    const message = `GKE refuses to turn this off in the release channel ${quote(releaseChannel)}.`;
    if (!pool.upgrade.auto) {
      yield {
        path: ["upgrade", "auto"],
        message,
        fix: 'Hold upgrades back with "maintenance.exclusions" instead.',
      };
    }
    if (!pool.autoRepair) yield { path: ["autoRepair"], message, fix: "Remove it." };
  },
};
