import { instanceTable, instanceType, SIZE_NAME } from "../../../../aws/instance-types";
import { isToken, listOf, nearest, quote, type Rule } from "../../../../core";
import { valuesOf } from "../../../model/instance-types";
import { awsLabel, conditionsOf, FAMILY, INSTANCE_TYPE, SIZE } from "../../../model/requirements";
import type { PoolSubject } from "../subject";

const FAMILY_NAME = /^[a-z]+-?\d[a-z0-9-]*$/;
const CATEGORY = awsLabel("instance-category");

export const unknownInstanceType: Rule<PoolSubject> = {
  name: "karpenter/unknown-instance-type",
  severity: "warning",
  summary:
    "An instance type, family, size or category looks misspelt. A well-formed family that Keelson's table lacks is taken to be new.",
  *check({ pool }) {
    for (const { key, operator, values, valuePath } of conditionsOf(pool)) {
      if (operator !== "In" && operator !== "NotIn") continue;
      for (const [index, value] of values.entries()) {
        if (isToken(value) || !looksMisspelt(key, value)) continue;
        const meant = nearest(value, valuesOf(key));
        yield {
          path: valuePath(index),
          message: `No instance type known on ${instanceTable().TABLE_DATE} has ${quote(value)} as its ${key}.`,
          fix: meant ? `Did you mean ${quote(meant)}?` : `Write one such as ${listOf(valuesOf(key).slice(1, 4))}.`,
        };
      }
    }
  },
};

function looksMisspelt(key: string, value: string): boolean {
  if (key === FAMILY) return !FAMILY_NAME.test(value);
  if (key === CATEGORY) return !/^[a-z]+$/.test(value);
  if (key === SIZE) return !SIZE_NAME.test(value);
  if (key !== INSTANCE_TYPE || instanceType(value)) return false;
  const [family = "", ...size] = value.split(".");
  return instanceTable().isFamily(family) || looksMisspelt(FAMILY, family) || looksMisspelt(SIZE, size.join("."));
}
