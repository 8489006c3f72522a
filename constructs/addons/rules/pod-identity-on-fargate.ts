import { grantedIdentity, runsOnFargate } from "../on-eks";
import type { Rule } from "../../core/rule";
import type { AddonSubject } from "./subject";

export const podIdentityOnFargate: Rule<AddonSubject> = {
  name: "addons/pod-identity-on-fargate",
  severity: "error",
  summary: "An add-on runs on Fargate, where Pod Identity does not work.",
  *check(addon) {
    const { site } = addon;
    if (site && runsOnFargate(addon, site.facts) && grantedIdentity(addon, site) === "pod-identity") yield NO_AGENT;
  },
};

export const NO_AGENT = {
  path: ["identity"],
  message: "A Fargate profile takes these pods, and without a Pod Identity agent there they would have no credentials.",
  fix: 'Use "irsa", or remove the key.',
};
