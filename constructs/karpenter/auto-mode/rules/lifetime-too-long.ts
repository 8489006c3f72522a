import { hasToken, type Rule } from "../../../core";
import { AUTO_MODE_EXPIRY } from "../../model/requirements";
import { durationSeconds } from "../../node-pools/fields";
import type { PoolSubject } from "../../node-pools/rules/subject";

const LONGEST_SECONDS = 21 * 24 * 3600;

export const lifetimeTooLong: Rule<PoolSubject> = {
  name: "auto-mode/lifetime-too-long",
  severity: "error",
  summary: "A pool's nodes could live for more than the 21 days that Auto Mode allows.",
  *check({ pool }) {
    const { expireAfter = AUTO_MODE_EXPIRY, terminationGracePeriod = "24h" } = pool.template.spec;
    const parts = [expireAfter, terminationGracePeriod];
    if (hasToken(parts)) return;
    if (parts.reduce((sum, part) => sum + (durationSeconds(part) ?? Infinity), 0) <= LONGEST_SECONDS) return;
    yield {
      path: ["template", "spec", pool.template.spec.expireAfter ? "expireAfter" : "terminationGracePeriod"],
      message: `Auto Mode refuses a pool whose expireAfter (${expireAfter}) and terminationGracePeriod (${terminationGracePeriod}) add up to more than 21 days.`,
      fix: 'Keep their sum to 504h, as with "expireAfter: 480h".',
    };
  },
};
