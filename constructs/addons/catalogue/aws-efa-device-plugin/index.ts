import { fullName } from "../../../kubernetes/helm/chart-names";
import { defineAddon } from "../../definition";
import { EVERY_TAINT } from "../../option-fields";
import { eksRegistry } from "./registry";

const CHART = "aws-efa-k8s-device-plugin";

export const awsEfaDevicePlugin = defineAddon({
  name: "aws-efa-device-plugin",
  summary: "Offers the Elastic Fabric Adapters of nodes to pods, as `vpc.amazonaws.com/efa`.",
  chart: { repository: "https://aws.github.io/eks-charts", name: CHART, version: "v0.5.30" },
  namespace: "kube-system",
  runsOn: "aws",
  images: [{ name: `602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/${CHART}`, at: "image.repository" }],
  valueNames: () => require("./value-names.json"),
  values: ({ cluster }) => {
    // The chart's default is in us-west-2, which other partitions and VPC endpoints cannot reach.
    const registry = eksRegistry(cluster.region);
    return { tolerations: [EVERY_TAINT], ...(registry && { image: { repository: `${registry}/eks/${CHART}` } }) };
  },
  workloads: (context) => {
    const name = fullName(context, CHART);
    return [{ kind: "DaemonSet", name, selector: { name } }];
  },
});
