import { fleetOf, rulesFiredBy } from "../support/check";
import { eksCluster, ROLE } from "../support/eks";
import { documentOf, synthStacks, valuesOf } from "../support/synth";

const karpenterWith = (alias, requirements = [], changes = {}) => ({
  nodeClasses: { main: { amiSelectorTerms: [{ alias }] } },
  nodePools: { work: { template: { spec: { nodeClassRef: { name: "main" }, requirements } } } },
  ...changes,
});
const synth = (cluster) => {
  const stacks = synthStacks(fleetOf(cluster));
  return { infra: stacks["shop-infra"], addons: stacks["shop-addons"] };
};
const addonNames = (json) => Object.values(json.resource.aws_eks_addon ?? {}).map((addon) => addon.addon_name);

test("with Karpenter on Fargate, CoreDNS comes after the pools and before the add-ons, and goes before the nodes", () => {
  const cluster = {
    ...eksCluster({ kubernetesVersion: "1.36", addons: { "metrics-server": {} } }),
    nodeGroups: {},
    fargateProfiles: { core: { selectors: [{ namespace: "karpenter" }] } },
    karpenter: karpenterWith("al2023@latest", [], { namespace: "karpenter" }),
  };
  expect(rulesFiredBy(cluster)).toEqual([]);
  const { infra, addons } = synth(cluster);
  expect(addonNames(infra)).not.toContain("coredns");
  const coredns = addons.resource.aws_eks_addon["eks-addons_coredns"];
  expect(coredns.depends_on).toContain("helm_release.karpenter_node-pools");
  expect(coredns.preserve).toBeUndefined();
  expect(addons.resource.helm_release["metrics-server"].depends_on).toContain("aws_eks_addon.eks-addons_coredns");
});

test("an EKS add-on of the second stack comes after the add-ons and before the releases", () => {
  const releases = { web: { chart: "oci://example.com/web", version: "1.0.0" } };
  const { infra, addons } = synth(
    eksCluster({ eksAddons: { adot: { stack: "addons" } }, addons: { "cert-manager": {} }, releases }),
  );
  expect([addonNames(infra).includes("adot"), addonNames(addons)]).toEqual([false, ["adot"]]);
  expect(addons.resource.aws_eks_addon["eks-addons_adot"].depends_on).toContain("helm_release.cert-manager");
  expect(addons.resource.helm_release.web.depends_on).toContain("aws_eks_addon.eks-addons_adot");
});

test("a Windows node class gets a role that the controller may pass, a Windows access entry and addresses", () => {
  const windows = [{ key: "kubernetes.io/os", operator: "In", values: ["windows"] }];
  const cluster = eksCluster({ kubernetesVersion: "1.36", karpenter: karpenterWith("windows2022@latest", windows) });
  const { infra, addons } = synth(cluster);
  const role = "karpenter_windows_karpenter-windows";
  expect(JSON.stringify(valuesOf(addons, "karpenter_node-classes"))).toContain(
    `"role":"\${aws_iam_role.${role}.name}"`,
  );
  expect(addons.resource.aws_eks_access_entry.karpenter_windows.type).toBe("EC2_WINDOWS");
  const passing = addons.module.karpenter.iam_policy_statements.find(({ sid }) => sid === "AllowPassingNodeClassRoles");
  expect(passing.resources[0]).toMatch(new RegExp(`:role/${addons.resource.aws_iam_role[role].name}$`));
  const cni = infra.resource.aws_eks_addon["cluster_compute_vpc-cni"];
  expect(documentOf(infra, cni.configuration_values)).toEqual({ enableWindowsIpam: "true" });
  expect(rulesFiredBy(cluster)).toEqual([]);
  expect(rulesFiredBy({ ...cluster, windows: false })).toEqual(["karpenter/windows-unsupported"]);
});

test("an image release from before the Kubernetes version is refused", () => {
  const fired = (alias) => rulesFiredBy(eksCluster({ kubernetesVersion: "1.36", karpenter: karpenterWith(alias) }));
  expect([fired("al2023@v20240807"), fired("al2023@v20260529")]).toEqual([["karpenter/no-such-image"], []]);
});

describe("a workload role", () => {
  const withRole = (role, changes = {}) =>
    eksCluster({ kubernetesVersion: "1.36", workloadRoles: { app: { namespace: "shop", ...role } }, ...changes });
  const association = ({ resource }) => Object.values(resource.aws_eks_pod_identity_association)[0];

  test("that exists is only associated", () => {
    const { addons } = synth(withRole({ roleArn: `${ROLE}/app` }));
    expect([addons.resource.aws_iam_role, association(addons).role_arn]).toEqual([undefined, `${ROLE}/app`]);
    expect(rulesFiredBy(withRole({ roleArn: `${ROLE}/app`, roleName: "a" }))).toEqual([
      "workload-roles/unused-setting",
    ]);
  });

  test("may assume its target in another account, and nothing else", () => {
    const targetRoleArn = "arn:aws:iam::444455556666:role/data";
    const { addons } = synth(withRole({ targetRoleArn }, { identity: "irsa" }));
    expect(association(addons).target_role_arn).toBe(targetRoleArn);
    expect(documentOf(addons, Object.values(addons.resource.aws_iam_role_policy)[0].policy).Statement).toEqual([
      { Effect: "Allow", Action: ["sts:AssumeRole", "sts:TagSession"], Resource: [targetRoleArn] },
    ]);
    expect(rulesFiredBy(withRole({ targetRoleArn, identity: "irsa" }))).toEqual(["workload-roles/unused-setting"]);
  });

  test("for an EKS add-on's service account keeps that add-on from getting a second", () => {
    const serviceAccount = { name: "efs-csi-controller-sa", existing: true };
    const role = { namespace: "kube-system", serviceAccount, roleArn: `${ROLE}/efs` };
    const { infra } = synth(withRole(role, { eksAddons: { "aws-efs-csi-driver": {} } }));
    expect(infra.resource.aws_eks_addon["cluster_compute_aws-efs-csi-driver"].pod_identity_association).toBeUndefined();
  });
});
