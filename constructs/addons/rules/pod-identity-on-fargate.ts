import type { Rule } from "../../core";
import { runsOnFargate } from "../identity";
import type { AddonSubject } from ".";

export const podIdentityOnFargate: Rule<AddonSubject> = {
  name: "addons/pod-identity-on-fargate",
  severity: "error",
  summary: "An add-on runs on Fargate, where Pod Identity does not work.",
  *check(addon) {
    const { eks } = addon;
    if (eks && runsOnFargate(addon, eks) && addon.granted === "pod-identity") yield NO_AGENT;
  },
};

export const NO_AGENT = {
  path: ["identity"],
  message: "A Fargate profile takes these pods, and without a Pod Identity agent there they would have no credentials.",
  fix: 'Use "irsa", or remove the key.',
};
