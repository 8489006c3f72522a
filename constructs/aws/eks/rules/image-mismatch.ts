import { isToken, known, quote, type Rule } from "../../../core";
import { architectureOf, isWindows, osOf } from "../node-groups/images";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

export const imageMismatch: Rule<NewClusterSubject> = {
  name: "eks/image-mismatch",
  severity: "error",
  summary: "A node group's image does not fit its instance types, its operating system or the Kubernetes version.",
  check: eachNodeGroup(function* ({ instanceTypes, amiType, os, releaseVersion = "", kubernetesVersion }, { cluster }) {
    const version = known(kubernetesVersion ?? cluster.kubernetesVersion);
    const builtFor = os !== "bottlerocket" ? /^(1\.\d+)[.-]/.exec(releaseVersion)?.[1] : undefined;
    if (version !== undefined && builtFor !== undefined && builtFor !== version) {
      yield {
        path: ["releaseVersion"],
        message: `This release is for Kubernetes ${builtFor}, and the nodes run ${version}.`,
        fix: `Use a release that starts with "${version}.", or remove the key.`,
      };
    }
    const image = known(amiType);
    const first = instanceTypes.find((type) => !isToken(type));
    if (image !== undefined && osOf(image) !== os) {
      yield {
        path: ["amiType"],
        message: `${image} is not an image of ${quote(os)}, which decides the disks and the form of user data.`,
        fix: 'Make "os" and "amiType" agree.',
      };
    }
    if (first === undefined) return;
    const architecture = architectureOf(first);
    const index = instanceTypes.findIndex((type) => !isToken(type) && architectureOf(type) !== architecture);
    if (index >= 0) {
      yield {
        path: ["instanceTypes", index],
        message: `${instanceTypes[index]} and ${first} differ in architecture, and a group has one image.`,
        fix: "Put the ARM and the x86 types in groups of their own.",
      };
    } else if (isWindows({ os }) && architecture !== "x86_64") {
      yield { path: ["instanceTypes"], message: `Windows does not run on ${first}.`, fix: "Use x86 instance types." };
    } else if (image !== undefined && !image.includes(architecture)) {
      yield {
        path: ["amiType"],
        message: `${image} does not run on ${first}.`,
        fix: `Use an image for ${architecture}, or remove the key.`,
      };
    }
  }),
};
