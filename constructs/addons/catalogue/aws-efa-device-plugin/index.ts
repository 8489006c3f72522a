import { partitionFor } from "../../../aws/names";
import { fullName } from "../../../kubernetes/helm/chart";
import { defineAddon, EVERY_TAINT } from "../../definition";

/** The regions of each account that holds the images of EKS. From "View Amazon container image registries" in the EKS user guide. */
const ACCOUNTS = {
  "877085696533": "af-south-1",
  "800184023465": "ap-east-1",
  "602401143452":
    "ap-northeast-1 ap-northeast-2 ap-northeast-3 ap-south-1 ap-southeast-1 ap-southeast-2 ca-central-1 eu-central-1 eu-north-1 eu-west-1 eu-west-2 eu-west-3 sa-east-1 us-east-1 us-east-2 us-west-1 us-west-2",
  "900889452093": "ap-south-2",
  "296578399912": "ap-southeast-3",
  "491585149902": "ap-southeast-4",
  "761377655185": "ca-west-1",
  "918309763551": "cn-north-1",
  "961992271922": "cn-northwest-1",
  "900612956339": "eu-central-2",
  "590381155156": "eu-south-1",
  "455263428931": "eu-south-2",
  "066635153087": "il-central-1",
  "558608220178": "me-south-1",
  "759879836304": "me-central-1",
  "151742754352": "us-gov-east-1",
  "013241004608": "us-gov-west-1",
};

/** The registry of EKS's images in a region, where the region is known. */
function eksRegistry(region: string): string | undefined {
  const [account] = Object.entries(ACCOUNTS).find(([, regions]) => regions.split(" ").includes(region)) ?? [];
  return account && `${account}.dkr.ecr.${region}.${partitionFor(region).dnsSuffix}`;
}

const CHART = "aws-efa-k8s-device-plugin";

export const awsEfaDevicePlugin = defineAddon({
  name: "aws-efa-device-plugin",
  summary: "Offers the Elastic Fabric Adapters of nodes to pods, as `vpc.amazonaws.com/efa`.",
  chart: { repository: "https://aws.github.io/eks-charts", name: CHART, version: "v0.5.30" },
  versions: ">=0.5.26 <1",
  namespace: "kube-system",
  notOnFargate: "has no Elastic Fabric Adapters",
  runsOn: "aws",
  images: [{ name: `602401143452.dkr.ecr.us-west-2.amazonaws.com/eks/${CHART}`, at: "image.repository" }],
  crdsFolder: false,
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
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
