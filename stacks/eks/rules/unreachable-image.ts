import type { Rule } from "../../../constructs/core/rule";
import { listOf } from "../../../constructs/core/wording";
import { imagesOf } from "../isolation";
import { outsideHosts, type EksContentsSubject } from "./subject";

export const unreachableImage: Rule<EksContentsSubject> = {
  name: "eks/unreachable-image",
  severity: "error",
  summary: "A cluster with no way to the internet would pull an image from a public registry, or from another region.",
  *check(cluster) {
    for (const { path, hosts } of outsideHosts(imagesOf(cluster), cluster)) {
      const how = path.length > 2 ? "name the copy here" : 'name the copies in "mirrors.images"';
      yield {
        path,
        message: `The nodes have no way to the internet, so they could not pull from ${listOf(hosts, "and")}.`,
        fix: `Copy the images to ECR in the cluster's region, and ${how}.`,
      };
    }
  },
};
