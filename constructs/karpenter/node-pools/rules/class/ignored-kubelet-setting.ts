import { known, type Rule } from "../../../../core";
import { familyOf, type ClassSubject } from "../subject";

export const ignoredKubeletSetting: Rule<ClassSubject> = {
  name: "karpenter/ignored-kubelet-setting",
  severity: "warning",
  summary: "Bottlerocket ignores `podsPerCore`.",
  *check({ nodeClass }) {
    if (familyOf(nodeClass) !== "Bottlerocket" || !known(nodeClass.kubelet?.podsPerCore)) return;
    yield {
      path: ["kubelet", "podsPerCore"],
      message: "Bottlerocket has no such setting, so Karpenter ignores it.",
      fix: "Use maxPods.",
    };
  },
};
