import { quote, some, type Rule } from "../../core";
import { setName } from "../../kubernetes/helm/schema";
import { overruledValues } from "../plan";
import type { AddonSubject } from ".";

export const overruledOption: Rule<AddonSubject> = {
  name: "addons/overruled-option",
  severity: "error",
  summary: "An add-on's key has no effect, because `chartDefaults` leaves its values to the chart.",
  *check(addon) {
    for (const option of Object.keys(addon.definition.options ?? {})) {
      const names = overruledValues(addon, addon.cluster, option).map(setName);
      if (names.length === 0) continue;
      yield {
        path: [option],
        message: `${quote(option)} has no effect: "chartDefaults" leaves ${some(names)} to the chart.`,
        fix: 'Shorten "chartDefaults", or write the chart\'s value under "values" instead.',
      };
    }
  },
};
