import { valueAt } from "../../../core/maps";
import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";
import { hasOwnPermissions } from "../../option-fields";

export const otherLogGroup: Rule<AddonRuleSubject> = {
  name: "addons/other-log-group",
  severity: "error",
  summary: "A chart value sends Fluent Bit's logs to a group that its role may not write to.",
  *check({ overrides, options, settings }) {
    if (hasOwnPermissions(settings)) return;
    for (const key of ["logGroupName", "logGroupTemplate"]) {
      const value = valueAt(overrides, ["cloudWatchLogs", key]);
      if (!value || value === options.logGroup) continue;
      yield {
        path: ["values", "cloudWatchLogs", key],
        message: 'The role may write only to the add-on\'s "logGroup", so these logs would be lost.',
        fix: 'Set "logGroup" instead, or allow the other groups under "statements".',
      };
    }
  },
};
