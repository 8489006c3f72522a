import { isToken, quote, type Rule } from "../../../../core";
import { familyOfAlias, type ClassSubject } from "../subject";

/** How Amazon's own images and SSM parameters are named. */
const AMAZON_IMAGES: readonly [RegExp, string][] = [
  [/^amazon-eks-node-al2023-|^\/aws\/service\/eks\/optimized-ami\/[^/]+\/amazon-linux-2023\//, "AL2023"],
  [/^amazon-eks-(arm64-|gpu-)?node-1\.|^\/aws\/service\/eks\/optimized-ami\/[^/]+\/amazon-linux-2[-/]/, "AL2"],
  [/^bottlerocket-aws-k8s-|^\/aws\/service\/bottlerocket\//, "Bottlerocket"],
];

export const wrongAmiFamily: Rule<ClassSubject> = {
  name: "karpenter/wrong-ami-family",
  severity: "error",
  summary:
    "`amiFamily` is missing, or is not the family of the selected images, so nodes would get user data that they cannot read.",
  *check({ nodeClass }) {
    const { amiFamily, amiSelectorTerms } = nodeClass;
    const named = amiSelectorTerms.map(
      ({ name, ssmParameter }) => AMAZON_IMAGES.find(([pattern]) => pattern.test(ssmParameter ?? name ?? ""))?.[1],
    );
    const families = [familyOfAlias(nodeClass), ...named].filter((family) => family !== undefined);
    if (amiFamily === undefined) {
      if (amiSelectorTerms.some(({ alias }) => alias !== undefined)) return;
      yield {
        path: ["amiFamily"],
        message: "Without an alias, Karpenter cannot tell how these images are set up.",
        fix: `Add amiFamily${families[0] ? `: ${families[0]}` : ', such as "AL2023", "Bottlerocket" or "Custom"'}.`,
      };
    } else if (amiFamily !== "Custom" && !isToken(amiFamily)) {
      const other = families.find((family) => family !== amiFamily);
      if (other === undefined) return;
      yield {
        path: ["amiFamily"],
        message: `The class selects ${other} images, which cannot start from the user data of ${amiFamily}.`,
        fix: `Write ${quote(other)}, or select other images.`,
      };
    }
  },
};
