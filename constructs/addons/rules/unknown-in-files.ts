import { formatPath, isMap, isToken, valueAt, type Path, type Rule } from "../../core";
import type { AddonSubject } from ".";

export const unknownInFiles: Rule<AddonSubject> = {
  name: "argo-cd/unknown-in-files",
  severity: "error",
  summary: "An Application is written as a file, and one of its values is known only to Terraform.",
  *check(addon) {
    const { argoCd, eks, settings } = addon;
    if (argoCd?.output !== "files") return;
    const plan = { ...addon.plan, values: addon.self.values };
    for (const { path } of tokensIn(plan, [])) {
      const isGiven = valueAt(settings, path) !== undefined;
      const needsAccount = /^(arn:|https:\/\/sqs\.)/.test(String(valueAt(plan, path)));
      yield {
        path: isGiven ? path : [],
        message: `${formatPath(path)} is known only during an apply, so it cannot be written to a file at synth.`,
        fix:
          !isGiven && needsAccount && eks?.accountId === undefined
            ? 'Give the cluster its "accountId", from which this follows.'
            : `Write out ${formatPath(path)}, or set "delivery: helm" on this add-on.`,
      };
    }
  },
};

/** Every token inside a value, with its path. */
export function tokensIn(value: unknown, path: Path): { path: Path; token: unknown }[] {
  if (isToken(value)) return [{ path, token: value }];
  if (Array.isArray(value)) return value.flatMap((item, index) => tokensIn(item, [...path, index]));
  return isMap(value) ? Object.entries(value).flatMap(([key, item]) => tokensIn(item, [...path, key])) : [];
}
