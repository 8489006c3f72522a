import { soleDeployment } from "../../../kubernetes/helm/chart-names";
import { CERTIFICATE, SERVICE_MONITOR } from "../../../kubernetes/order/apis";
import { defineAddon } from "../../definition";

const NAME = "snapshot-controller";

export const snapshotController = defineAddon({
  name: NAME,
  summary: "Adds the VolumeSnapshot CRDs and their controller. The EBS driver's `snapshots` brings it along.",
  chart: { repository: "https://piraeus.io/helm-charts", name: NAME, version: "5.2.0" },
  namespace: "kube-system",
  pods: ["controller"],
  images: [{ name: `registry.k8s.io/sig-storage/${NAME}`, at: "controller.image.repository" }],
  apiGroups: ["snapshot.storage.k8s.io", "groupsnapshot.storage.k8s.io"],
  objectLists: [{ at: "volumeSnapshotClasses", group: "snapshot.storage.k8s.io", kind: "VolumeSnapshotClass" }],
  apiNeeds: [
    { ...SERVICE_MONITOR, when: ["controller.serviceMonitor.create"] },
    { ...CERTIFICATE, when: ["webhook.enabled", "webhook.tls.certManagerIssuerRef"] },
  ],
  valueNames: () => require("./value-names.json"),
  scrapeValues: () => ({ controller: { serviceMonitor: { create: true } } }),
  workloads: (context) => [soleDeployment(context, NAME)],
});
