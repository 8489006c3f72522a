import { soleDeployment } from "../../../kubernetes/helm/chart-names";
import { defineAddon } from "../../definition";

const NAME = "metrics-server";

export const metricsServer = defineAddon({
  name: NAME,
  summary: "Serves the CPU and memory figures that `kubectl top` and pod autoscalers read.",
  chart: { repository: `https://kubernetes-sigs.github.io/${NAME}`, name: NAME, version: "3.13.1" },
  namespace: "kube-system",
  serviceAccount: { name: NAME, at: "serviceAccount" },
  images: [
    { name: `registry.k8s.io/${NAME}/${NAME}`, at: "image.repository" },
    { name: "registry.k8s.io/autoscaling/addon-resizer", at: "addonResizer.image.repository" },
  ],
  webhookPorts: [10250],
  fargateValues: { containerPort: 10251 },
  workloads: (context) => [soleDeployment(context, NAME)],
});
