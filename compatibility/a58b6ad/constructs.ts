// Keelson's constructs inside a user's own CDKTF app, with the user's own stacks and providers.
import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { App, TerraformOutput, TerraformStack } from "cdktf";
import { connectToEks, EksCluster, InterruptionQueue, Karpenter } from "cdktf-keelson/aws";
import { GkeCluster } from "cdktf-keelson/gcp";
import { HelmRelease } from "cdktf-keelson/kubernetes";

const app = new App();

const blog = new TerraformStack(app, "blog");
new AwsProvider(blog, "aws", { region: "ap-northeast-1" });

const cluster = EksCluster.fromExisting(blog, "cluster", { name: "blog", kubernetesVersion: "1.36" });
connectToEks(blog, cluster);
const queue = new InterruptionQueue(blog, "interruptions", { namePrefix: "karpenter-interruption-queue-" });
const discovery = [{ tags: { "karpenter.sh/discovery": "blog" } }];

const karpenter = new Karpenter(blog, "karpenter", {
  cluster,
  identity: "irsa",
  interruptionQueue: queue,
  nodeClasses: {
    default: {
      amiSelectorTerms: [{ alias: "al2023@latest" }],
      subnetSelectorTerms: discovery,
      securityGroupSelectorTerms: discovery,
    },
  },
  nodePools: {
    spot: {
      template: {
        spec: {
          nodeClassRef: { name: "default" },
          requirements: [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["spot"] }],
        },
      },
      limits: { cpu: 16 },
    },
  },
});

new HelmRelease(blog, "web", {
  chart: "oci://registry.example.com/charts/web",
  version: "1.2.3",
  namespace: "web",
  values: { queueUrl: queue.url, greeting: "Hello from ${HOSTNAME}" },
  dependsOn: [karpenter],
});
new TerraformOutput(blog, "node-role", { value: karpenter.nodeRoleName });

const analytics = new TerraformStack(app, "analytics");
new GoogleProvider(analytics, "google", { project: "example-project" });
new GkeCluster(analytics, "cluster", {
  name: "analytics",
  project: "example-project",
  location: "asia-east1-a",
  network: { cidr: "10.40.0.0/20" },
  nodePools: { general: { machineType: "e2-medium", autoscaling: { min: 1, max: 3 } } },
});

app.synth();
