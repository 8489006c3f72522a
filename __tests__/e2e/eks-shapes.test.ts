// Private, IPv6 and Auto Mode clusters on the real providers: apply, an empty second plan, and a clean destroy.
import { readFileSync } from "node:fs";
import { parse } from "yaml";
import { clusterOf, lifecycle } from "./lifecycle/examples";
import { needs, upstreamPath } from "./rig";

const REAL_SOURCES = {
  upstream: true,
  sources: [
    "modules/karpenter-21_19_0",
    "charts/karpenter-1.14.1",
    "charts/karpenter-crd-1.14.1",
    "charts/aws-load-balancer-controller-3.5.0",
    "charts/aws-efa-k8s-device-plugin-v0.5.30",
    "charts/nvidia-device-plugin-0.20.0",
  ],
};
const crdOf = (name) => parse(readFileSync(upstreamPath(`crds/karpenter-1.14.1/${name}.yaml`), "utf8"));

/** AWS publishes no CRD for Auto Mode's class, so this one takes any spec. */
const NODE_CLASS_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "nodeclasses.eks.amazonaws.com" },
  spec: {
    group: "eks.amazonaws.com",
    scope: "Cluster",
    names: { kind: "NodeClass", plural: "nodeclasses" },
    versions: [
      {
        name: "v1",
        served: true,
        storage: true,
        schema: { openAPIV3Schema: { type: "object", "x-kubernetes-preserve-unknown-fields": true } },
      },
    ],
  },
};

/** Has Terraform forget resources, as after a killed apply, and `keelson recover` find them again. */
async function expectRecovery({ project, infra }, pattern) {
  const listed = (await infra.run(["state", "list"])).stdout.split("\n").filter((address) => pattern.test(address));
  expect(listed.length).toBeGreaterThan(1);
  await infra.run(["state", "rm", ...listed]);
  await project.recover();
  expect((await infra.run(["state", "list"])).stdout.split("\n")).toEqual(expect.arrayContaining(listed));
}

needs(REAL_SOURCES).describe("an EKS cluster", () => {
  test.concurrent("without NAT has endpoints, pod subnets and a Karpenter that needs no IAM", async () => {
    const region = "eu-west-1";
    const fleet = clusterOf("examples/eks-private.yaml", "vault");
    const requirements = [{ key: "karpenter.sh/capacity-type", operator: "In", values: ["on-demand"] }];
    fleet.clusters.vault.karpenter.nodeOverlays = {
      plan: { requirements, priceAdjustment: "-20%", capacity: { "example.com/fuse": 1 } },
    };
    await lifecycle(fleet, region, {
      async whileUp(run) {
        const { aws, cluster } = run;
        const { VpcEndpoints } = await aws.cli(region, "ec2", "describe-vpc-endpoints");
        expect(VpcEndpoints.map(({ ServiceName }) => ServiceName.split(`${region}.`)[1]).sort()).toEqual([
          "ec2",
          "ecr.api",
          "ecr.dkr",
          "eks",
          "eks-auth",
          "s3",
          "sqs",
          "ssm",
          "sts",
        ]);
        const { spec } = await cluster.get("ec2nodeclass", "default");
        const { InstanceProfile } = await aws.cli(
          region,
          "iam",
          "get-instance-profile",
          "--instance-profile-name",
          spec.instanceProfile,
        );
        expect(InstanceProfile.Roles).toMatchObject([{ RoleName: "vault-eu-west-1-karpenter-node" }]);
        const { env } = (await cluster.get("deployment", "karpenter", "-n", "kube-system")).spec.template.spec
          .containers[0];
        expect(Object.fromEntries(env.map(({ name, value }) => [name, value]))).toMatchObject({
          ISOLATED_VPC: "true",
          RESERVED_ENIS: "1",
          FEATURE_GATES: expect.stringContaining("NodeOverlay=true"),
        });
        expect((await cluster.get("nodeoverlay", "plan")).spec.priceAdjustment).toBe("-20%");
        await expectRecovery(run, /^aws_(vpc_endpoint\..*(s3|sts)|vpc_ipv4|security_group)/);
      },
    });
  });

  test.concurrent("on IPv6 has dual-stack subnets, routes and load balancers", async () => {
    const region = "us-west-2";
    const fleet = clusterOf("examples/eks-shapes.yaml", "six");
    Object.assign(fleet.clusters.six, {
      network: { controlPlaneSubnets: true },
      nodeSecurityGroupRules: { game: { protocol: "udp", port: 7000, toPort: 8000, cidrs: ["0.0.0.0/0", "::/0"] } },
    });
    await lifecycle(fleet, region, {
      async whileUp(run) {
        const { aws, cluster, infra } = run;
        const inVpc = `Name=vpc-id,Values=${(await infra.outputs()).vpc_id}`;
        const { Subnets } = await aws.cli(region, "ec2", "describe-subnets", "--filters", inVpc);
        expect(new Set(Subnets.map((subnet) => subnet.Ipv6CidrBlockAssociationSet[0].Ipv6CidrBlock)).size).toBe(6);
        expect((await cluster.get("ingressclassparams", "alb")).spec.ipAddressType).toBe("dualstack");
        await expectRecovery(run, /^aws_(egress_only|route\..*ipv6|security_group_rule)/);
      },
    });
  });

  test.concurrent("in Auto Mode has its pools, their role and no add-on", async () => {
    const region = "us-west-2";
    const fleet = clusterOf("examples/eks-shapes.yaml", "auto");
    await lifecycle(fleet, region, {
      before: ({ cluster }) => cluster.apply([crdOf("karpenter.sh_nodepools"), NODE_CLASS_CRD]),
      async whileUp({ aws, cluster }) {
        expect((await cluster.get("nodepool", "spot")).spec.template.spec.nodeClassRef.kind).toBe("NodeClass");
        const { role } = (await cluster.get("nodeclass", "roomy")).spec;
        expect(aws.eksObjects()).toContainEqual(
          expect.stringMatching(new RegExp(`role/${role} .*AmazonEKSAutoNodePolicy$`)),
        );
        expect(aws.eksObjects().filter((key) => key.includes(" addons "))).toEqual([]);
      },
    });
  });

  test.concurrent("for training has its reserved GPU nodes and their device plugins", async () => {
    await lifecycle(clusterOf("examples/eks-shapes.yaml", "train"), "us-west-2", {
      async whileUp({ aws, cluster }) {
        const { nodegroups } = await aws.call("us-west-2", "eks", "GET /clusters/train/node-groups");
        expect(nodegroups.map((name) => name.split("-")[0]).sort()).toEqual(["gpu", "hardened", "system"]);
        const { items } = await cluster.get("daemonsets", "--all-namespaces");
        expect(items.map(({ metadata }) => metadata.name).join()).toMatch(/efa.*nvidia-device-plugin/);
      },
    });
  });

  test.concurrent("with hybrid nodes, a provisioned control plane and public nodes applies too", async () => {
    const region = "us-west-2";
    const fleet = clusterOf("examples/eks-shapes.yaml", "auto");
    fleet.clusters.auto = {
      extends: "base",
      endpoint: { public: false, privateCidrs: ["10.0.0.0/16"] },
      network: { nat: "none", publicSubnets: true, endpoints: { s3: true } },
      nodeGroups: { edge: { instanceTypes: ["m7i.large"], min: 1, max: 2, public: true } },
      prefixDelegation: true,
      controlPlaneTier: "tier-xl",
      remoteNetworks: { nodes: ["10.80.0.0/16"], pods: ["10.85.0.0/16"] },
    };
    await lifecycle(fleet, region, {
      async whileUp({ aws, infra }) {
        const principalArn = (await infra.outputs()).hybrid_node_role_arn;
        const { accessEntry } = await aws.cli(
          region,
          "eks",
          "describe-access-entry",
          "--cluster-name",
          "auto",
          "--principal-arn",
          principalArn,
        );
        expect(accessEntry.type).toBe("HYBRID_LINUX");
      },
    });
  });
});
