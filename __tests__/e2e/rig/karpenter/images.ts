// The node images that AWS publishes and moto lacks. Names and parameter paths are AWS's; IDs and dates are made up.
import { createHash } from "node:crypto";

/** What `latest` stands for. */
export const LATEST = { al2023: "v20261201", bottlerocket: "1.50.0" };

const AL2023 =
  /^\/aws\/service\/eks\/optimized-ami\/([\d.]+)\/amazon-linux-2023\/(x86_64|arm64)\/(\w+)\/(?:recommended|amazon-eks-node-al2023-\2-\3-\1-(v\d{8}))\/image_id$/;
const BOTTLEROCKET = /^\/aws\/service\/bottlerocket\/(aws-k8s-[\w.-]+)\/(x86_64|arm64)\/(?:latest|([\d.]+))\/image_id$/;

/** The image that a public SSM parameter names, as `DescribeImages` gives it. */
export function publicImage(parameter: string) {
  const al2023 = AL2023.exec(parameter);
  if (al2023) {
    const [, kubernetes, architecture, variant, release = LATEST.al2023] = al2023;
    return image(`amazon-eks-node-al2023-${architecture}-${variant}-${kubernetes}-${release}`, architecture!);
  }
  const [, variant, architecture, release = LATEST.bottlerocket] = BOTTLEROCKET.exec(parameter) ?? [];
  return architecture ? image(`bottlerocket-${variant}-${architecture}-v${release}`, architecture) : undefined;
}

function image(name: string, architecture: string) {
  const imageId = `ami-${createHash("sha256").update(name).digest("hex").slice(0, 17)}`;
  return { imageId, name, architecture, imageState: "available", creationDate: "2026-12-01T00:00:00.000Z" };
}
