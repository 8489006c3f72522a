import { valueAt } from "../../../core/maps";
import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";

export const noBackupLocation: Rule<AddonRuleSubject> = {
  name: "addons/no-backup-location",
  severity: "error",
  summary: "Velero has neither a bucket nor a backup location in its values.",
  *check({ options, overrides, cluster }) {
    const isGiven = valueAt(overrides, ["configuration", "backupStorageLocation"]) !== undefined;
    if (options.bucket !== undefined || isGiven || overrides.backupsEnabled === false) return;
    yield {
      path: [],
      message: "The chart's default backup location names no provider and no bucket, so its install would fail.",
      fix: `${cluster.platform === "eks" ? 'Give an S3 "bucket", or set' : "Set"} values.configuration.backupStorageLocation, and your provider's plugin in values.initContainers.`,
    };
  },
};
