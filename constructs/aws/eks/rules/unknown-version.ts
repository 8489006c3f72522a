import { isToken, minorsBehind, type Rule } from "../../../core";
import { NEWEST_VERSION } from "../fields";
import type { EksSubject } from "./subject";

/** EKS adds three versions a year, so the next two may be out before the table is renewed. */
const LIKELY_AHEAD = 2;

export const unknownVersion: Rule<EksSubject> = {
  name: "eks/unknown-version",
  severity: "warning",
  summary: "The Kubernetes version is far past any that Keelson knows.",
  *check({ cluster: { kubernetesVersion } }) {
    if (isToken(kubernetesVersion) || minorsBehind(NEWEST_VERSION, kubernetesVersion) <= LIKELY_AHEAD) return;
    yield {
      path: ["kubernetesVersion"],
      message: `The newest version that Keelson knows on EKS is ${NEWEST_VERSION}, and EKS refuses one that it does not offer.`,
      fix: '"aws eks describe-cluster-versions" lists the versions on offer.',
    };
  },
};
