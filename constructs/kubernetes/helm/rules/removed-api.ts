import { known, minorsBehind, type Rule } from "../../../core";
import type { ManifestsSubject } from ".";

/** By API version: the release that stopped serving it, from Kubernetes' deprecated API migration guide. */
const REMOVED: Readonly<Record<string, { readonly in: string; readonly kinds?: RegExp; readonly use?: string }[]>> = {
  "admissionregistration.k8s.io/v1beta1": [{ in: "1.22", kinds: /WebhookConfiguration$/ }],
  "apiextensions.k8s.io/v1beta1": [{ in: "1.22" }],
  "apiregistration.k8s.io/v1beta1": [{ in: "1.22" }],
  "autoscaling/v2beta1": [{ in: "1.25", use: "autoscaling/v2" }],
  "autoscaling/v2beta2": [{ in: "1.26", use: "autoscaling/v2" }],
  "batch/v1beta1": [{ in: "1.25" }],
  "certificates.k8s.io/v1beta1": [{ in: "1.22", kinds: /^CertificateSigningRequest$/ }],
  "coordination.k8s.io/v1beta1": [{ in: "1.22", kinds: /^Lease$/ }],
  "discovery.k8s.io/v1beta1": [{ in: "1.25" }],
  "extensions/v1beta1": [{ in: "1.22", kinds: /^Ingress$/, use: "networking.k8s.io/v1" }],
  "flowcontrol.apiserver.k8s.io/v1beta1": [{ in: "1.26" }],
  "flowcontrol.apiserver.k8s.io/v1beta2": [{ in: "1.29" }],
  "flowcontrol.apiserver.k8s.io/v1beta3": [{ in: "1.32" }],
  "networking.k8s.io/v1beta1": [{ in: "1.22", kinds: /^Ingress/ }],
  "node.k8s.io/v1beta1": [{ in: "1.25" }],
  "policy/v1beta1": [{ in: "1.25", kinds: /^PodSecurityPolicy$/, use: "Pod Security Admission" }, { in: "1.25" }],
  "rbac.authorization.k8s.io/v1beta1": [{ in: "1.22" }],
  "scheduling.k8s.io/v1beta1": [{ in: "1.22", kinds: /^PriorityClass$/ }],
  "storage.k8s.io/v1beta1": [
    { in: "1.27", kinds: /^CSIStorageCapacity$/ },
    { in: "1.22", kinds: /^(CSIDriver|CSINode|StorageClass|VolumeAttachment)$/ },
  ],
};

export const removedApi: Rule<ManifestsSubject> = {
  name: "manifests/removed-api",
  severity: "error",
  summary: "An object has an API version that the cluster's Kubernetes no longer serves.",
  *check({ manifests, kubernetesVersion }) {
    const version = known(kubernetesVersion);
    if (version === undefined) return;
    for (const [index, { apiVersion, kind }] of manifests.objects.entries()) {
      const removed = REMOVED[apiVersion]?.find(({ kinds }) => kinds?.test(kind) ?? true);
      if (removed === undefined || minorsBehind(version, removed.in) > 0) continue;
      yield {
        path: ["objects", index, "apiVersion"],
        message: `Kubernetes stopped serving ${kind} as ${apiVersion} in ${removed.in}, so ${version} would refuse it.`,
        fix: `Use ${removed.use ?? apiVersion.replace(/beta\d$/, "")}.`,
      };
    }
  },
};
