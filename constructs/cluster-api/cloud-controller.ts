import { mergeValues } from "../core/maps";
import { mirrored, type Mirrors } from "../kubernetes/mirrors";
import type { Installation } from "./installation";
import { NAME_MARK } from "./names";
import { CONTROL_PLANE_ROLE, minorOf, type ClusterTemplate } from "./template";

const NAME = "aws-cloud-controller-manager";
const IMAGE = "registry.k8s.io/provider-aws/cloud-controller-manager";

/** The newest image that the registry holds for each Kubernetes minor. Any other minor gets its first release. */
const PATCHES: Record<string, number> = { "1.31": 9, "1.32": 8, "1.33": 4, "1.34": 3, "1.35": 2 };

const TOLERATED = [
  "node.cloudprovider.kubernetes.io/uninitialized",
  "node.kubernetes.io/not-ready",
  CONTROL_PLANE_ROLE,
];

export function cloudControllerInstallation(template: ClusterTemplate, images: Mirrors["images"]): Installation {
  const minor = minorOf(template);
  return {
    name: NAME,
    namespace: "kube-system",
    repository: "https://kubernetes.github.io/cloud-provider-aws",
    chart: NAME,
    version: "0.0.11",
    wait: false,
    values: mergeValues(
      {
        image: { repository: mirrored(IMAGE, images), tag: `v${minor}.${PATCHES[minor] ?? 0}` },
        args: ["--v=2", "--cloud-provider=aws", `--cluster-name=${NAME_MARK}`, "--configure-cloud-routes=false"],
        // It gives nodes their addresses, so it must run before there is a pod network or a ready node.
        hostNetworking: true,
        tolerations: TOLERATED.map((key) => ({ key, operator: "Exists", effect: "NoSchedule" })),
      },
      template.cloudController.values,
    ),
  };
}
