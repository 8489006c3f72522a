import type { Path } from "../core/path";
import { known } from "../core/tokens";
import type { Finding } from "../core/rule";

/** Finds a KMS key or alias whose ARN names another region. An ID or a bare alias names none. */
export function* keyOutside(region: string | undefined, key: unknown, path: Path): Iterable<Finding> {
  const its = typeof key === "string" ? /^arn:[a-z-]+:kms:([a-z0-9-]+):/.exec(key)?.[1] : undefined;
  if (its === undefined || (known(region) ?? its) === its) return;
  yield {
    path,
    message: `This key is in ${its}, and a key works only in its own region.`,
    fix: `Use a key in ${region}.`,
  };
}
