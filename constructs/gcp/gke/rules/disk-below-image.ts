import { isToken, type Finding, type Rule } from "../../../core";
import type { NodePoolSubject } from ".";

/** GKE's API still takes 10 GB, and Compute Engine then fails to make the nodes. */
const IMAGE_GB = 12;

export function* belowImage(path: Finding["path"], sizeGb: number): Iterable<Finding> {
  if (isToken(sizeGb) || sizeGb >= IMAGE_GB) return;
  yield {
    path,
    message: `The node image is ${IMAGE_GB} GB, so Compute Engine refuses a boot disk of ${sizeGb} GB.`,
    fix: `Write ${IMAGE_GB} or more. The disk also holds container images and logs.`,
  };
}

export const diskBelowImage: Rule<NodePoolSubject> = {
  name: "gke/disk-below-image",
  severity: "error",
  summary: "A boot disk is at least as large as the node image.",
  check: ({ pool }) => belowImage(["disk", "sizeGb"], pool.disk.sizeGb),
};
