import { formatPath } from "../constructs/core/path";
import type { Problem } from "../constructs/core/problem";
import { printable } from "../constructs/core/wording";

/** A problem as a GitHub Actions workflow command, which puts it on its line in the pull request. */
export function githubAnnotation({ severity, file, line, rule, path, message, fix }: Problem): string {
  const escape = (text: string, special: RegExp): string => text.replace(special, (one) => encodeURIComponent(one));
  const properties = Object.entries({ file, line, title: rule })
    .filter(([, value]) => value !== undefined)
    .map(([key, value]) => `${key}=${escape(String(value), /[%\r\n:,]/g)}`);
  const body = [formatPath(path), message, fix].filter(Boolean).join("\n");
  return `::${severity} ${properties.join(",")}::${printable(escape(body, /[%\r\n]/g))}`;
}
