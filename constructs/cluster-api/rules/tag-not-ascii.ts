import { quote, type Rule } from "../../core";
import type { ClusterTemplate } from "../template";

const NOT_ASCII = /[^ -~]/;

export const tagNotAscii: Rule<ClusterTemplate> = {
  name: "cluster-api/tag-not-ascii",
  severity: "error",
  summary: "A tag has a character outside ASCII, which AWS allows but Cluster API's AWS provider refuses.",
  *check({ tags }) {
    for (const [key, value] of Object.entries(tags)) {
      const text = [key, value].find((one) => NOT_ASCII.test(one));
      if (text === undefined) continue;
      yield {
        path: ["tags", key],
        message: `The AWS provider's webhook refuses ${quote(text)} in a tag, so no cluster could be made from this template.`,
        fix: "Use only ASCII letters, digits, spaces and the characters _.:/=+-@.",
      };
    }
  },
};
