import type { Path } from "../../../core/path";
import { isToken } from "../../../core/tokens";
import { nearest, quote } from "../../../core/wording";
import type { Finding } from "../../../core/rule";
import { INSTANCE_TYPE } from "../labels";
import { table } from ".";

export const SIZE_NAME = /^(nano|micro|small|medium|large|\d*xlarge|metal(-\d+xl)?)$/;

/** Finds an instance type that is not even well formed. Any other is taken to exist, which spares loading the table. */
export function* misspeltType(type: string, path: Path): Iterable<Finding> {
  const [family = "", size = ""] = type.split(".");
  if (isToken(type) || (/\d/.test(family) && SIZE_NAME.test(size)) || table().isListed(type)) return;
  const meant = nearest(type, table().valuesOf(INSTANCE_TYPE));
  yield {
    path,
    message: `No instance type known on ${table().TABLE_DATE} is named ${quote(type)}.`,
    fix: meant ? `Did you mean ${quote(meant)}?` : 'Write a family and a size, such as "m7g.large".',
  };
}
