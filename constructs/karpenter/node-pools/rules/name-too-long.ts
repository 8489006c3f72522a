import type { Rule } from "../../../core";

const LONGEST_LABEL_VALUE = 63;

export const nameTooLong: Rule<{ readonly name: string }> = {
  name: "karpenter/name-too-long",
  severity: "error",
  summary: "The name of a pool or node class is too long for the node label that carries it.",
  *check({ name }) {
    if (name.length <= LONGEST_LABEL_VALUE) return;
    yield {
      path: [],
      message: `This name has ${name.length} characters. It becomes a label's value, so no node could be made.`,
      fix: `Use at most ${LONGEST_LABEL_VALUE}.`,
    };
  },
};
