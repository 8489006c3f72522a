import satisfies from "semver/functions/satisfies";
import type { LiveRelease } from "../../live/helm";
import { field, fullName, titleOf, type KubernetesObject } from "../../live/objects";
import { maskText } from "../../../constructs/core/masking";
import { drift } from "../drift";
import type { ExpectedRelease } from "../expected";
import { each, failed, judge, ok, REAPPLY, type Check, type Verdict } from "../finding";

export const releases: Check = (survey) =>
  each(survey.expected.releases, (expected) =>
    judge("release", fullName(expected), async () => compareRelease(expected, await survey.release(expected))),
  );

function compareRelease(expected: ExpectedRelease, live: LiveRelease | undefined): Verdict {
  if (live === undefined) return failed("It is not installed.", "Apply the file.");
  if (live.status !== "deployed") {
    const fix = `See "helm history ${live.name} -n ${live.namespace}", and apply the file again.`;
    return failed(`Its status is ${live.status}.`, fix, [maskText(live.description)]);
  }
  const { chart = live.chart, version } = expected;
  const running = `${live.chart} ${live.version}`;
  const isVersion = version === undefined || version === live.version || satisfies(live.version ?? "", version);
  if (chart !== live.chart || !isVersion) {
    return failed(`It runs ${running}, and the file has ${[chart, version].join(" ").trim()}.`, REAPPLY);
  }
  if (expected.objects !== undefined) {
    // The objects that the file does name are compared with the live ones, which says more than their release can.
    const total = field<unknown[]>(expected.values, "objects")?.length;
    const kept = new Set(expected.objects.map(titleOf));
    const left = (field<KubernetesObject[]>(live.values, "objects") ?? [])
      .map(titleOf)
      .filter((title) => !kept.has(title));
    const hasLeft = left.length > 0 && total === expected.objects.length;
    return hasLeft ? failed("It holds objects that have left the file.", REAPPLY, left) : ok(running);
  }
  const changes = drift(expected.values, live.values, { additions: true });
  return changes.length === 0 ? ok(running) : failed("Its values differ from the file.", REAPPLY, changes);
}
