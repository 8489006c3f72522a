import { actions } from "../../../aws/deploy-permissions";
import type { PolicyStatement } from "../../../aws/fields";
import { LOAD_BALANCER } from "../../../aws/names";
import { shortName, soleDeployment } from "../../../kubernetes/helm/chart";
import { CERTIFICATE, HTTP_ROUTE, SERVICE_MONITOR } from "../../../kubernetes/installable";
import type { Leftovers } from "../../../kubernetes/teardown/guard";
import { defineAddon, type AddonCluster } from "../../definition";

/**
 * What a Service needs for a load balancer of a scheme, with or without this controller. The two AWS controllers default
 * to opposite schemes and read different annotations, so both are told.
 */
export function loadBalancerAnnotations(
  { platform, addons, autoMode, ipFamily }: AddonCluster,
  scheme: string,
): Record<string, string> {
  const isInternal = scheme === "internal";
  if (platform === "kubernetes") return {};
  if (platform === "gke") return isInternal ? { "networking.gke.io/load-balancer-type": "Internal" } : {};
  return {
    [`${LOAD_BALANCER}-type`]: "nlb",
    ...((addons.includes(awsLoadBalancerController.name) || autoMode) && {
      [`${LOAD_BALANCER}-type`]: "external",
      [`${LOAD_BALANCER}-nlb-target-type`]: "ip",
    }),
    ...(ipFamily === "ipv6" && { [`${LOAD_BALANCER}-ip-address-type`]: "dualstack" }),
    [`${LOAD_BALANCER}-scheme`]: scheme,
    ...(isInternal && { [`${LOAD_BALANCER}-internal`]: "true" }),
  };
}

const NAME = "aws-load-balancer-controller";
const OWNER_TAG = "elbv2.k8s.aws/cluster";

/** The controller takes its finalizer off an object only after that object's load balancer is gone. */
export const LOAD_BALANCERS: Leftovers = {
  releaseName: "load-balancer-teardown",
  refusal: "load-balancers-remain-delete-those-in-this-jobs-log-run-again",
  kinds: [
    { group: "", resource: "services" },
    { group: "networking.k8s.io", resource: "ingresses" },
    { group: "elbv2.k8s.aws", resource: "targetgroupbindings" },
  ],
  finalizers: ["service.k8s.aws/", "ingress.k8s.aws/", "group.ingress.k8s.aws/", "elbv2.k8s.aws/"],
  // Together with Karpenter's wait, this still ends before an EKS token does.
  defaultTimeout: "3m",
};

export const awsLoadBalancerController = defineAddon({
  name: NAME,
  summary: "Makes AWS load balancers for Ingresses, Gateways and Services.",
  chart: { repository: "https://aws.github.io/eks-charts", name: NAME, version: "3.5.0" },
  versions: ">=1.8.0 <4",
  namespace: "kube-system",
  builtIntoAutoMode: "makes load balancers for Services and Ingresses itself",
  runsOn: "aws",
  serviceAccount: { name: NAME, at: "serviceAccount" },
  images: [{ name: `public.ecr.aws/eks/${NAME}`, at: "image.repository" }],
  pods: [{ at: "", defaults: { replicaCount: 2 } }],
  apiGroups: ["elbv2.k8s.aws", "gateway.k8s.aws", "aga.k8s.aws"],
  intercepts: ["Service", "Ingress"],
  webhookPorts: [9443],
  webhookPortAt: "webhookBindPort",
  leftovers: LOAD_BALANCERS,
  clusterNameArgument: /--cluster-name=([\w-]+)/,
  clusterNameAt: () => "clusterName",
  apiNeeds: [
    { ...SERVICE_MONITOR, when: ["serviceMonitor.enabled"] },
    { ...CERTIFICATE, when: ["enableCertManager"] },
    // It looks for the Gateway API only when it starts.
    { ...HTTP_ROUTE, isOptional: true },
  ],
  // Without cert-manager the chart would render a private key into the state.
  crdsFolder: { clusterName: "unknown", enableCertManager: true },
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  values: ({ cluster }) => ({
    clusterName: cluster.name,
    // Without these two it asks the instance metadata, which pods often cannot reach.
    region: cluster.region,
    ...(cluster.vpcTags ? { vpcTags: cluster.vpcTags } : { vpcId: cluster.vpcId }),
    // A new certificate on each upgrade would fail every Service until the pods have read it.
    keepTLSSecret: true,
    // With these on, it calls WAF and Shield for every Ingress, and would wait for them in vain.
    ...(cluster.isolated && { enableShield: false, enableWaf: false, enableWafv2: false }),
    // IPv6 pods can only be IP targets, of a dual-stack load balancer.
    ...(cluster.ipFamily === "ipv6" && {
      defaultTargetType: "ip",
      ingressClassParams: { spec: { ipAddressType: "dualstack" } },
    }),
  }),
  statements: ({ cluster }) => [...lookUps(), ...securityGroups(cluster), ...loadBalancers(cluster)],
  scrapeValues: () => ({ serviceMonitor: { enabled: true } }),
  workloads: (context) => [soleDeployment(context, NAME)],
  ignoreDifferences: (context) => {
    const prefix = shortName(context, NAME).split("-").slice(0, -1).join("-");
    return [
      { kind: "Secret", name: `${prefix}-tls`, jsonPointers: ["/data"] },
      ...["MutatingWebhookConfiguration", "ValidatingWebhookConfiguration"].map((kind) => ({
        group: "admissionregistration.k8s.io",
        kind,
        name: `${prefix}-webhook`,
        jqPathExpressions: [".webhooks[]?.clientConfig.caBundle"],
      })),
    ];
  },
});

function elb(names: string): string[] {
  return actions("elasticloadbalancing", names);
}

function lookUps(): PolicyStatement[] {
  return [
    {
      sid: "Discover",
      actions: [
        ...actions(
          "ec2",
          `DescribeAccountAttributes DescribeAddresses DescribeAvailabilityZones DescribeCoipPools DescribeInstances
           DescribeInternetGateways DescribeIpamPools DescribeNetworkInterfaces DescribeRouteTables
           DescribeSecurityGroups DescribeSubnets DescribeTags DescribeVpcPeeringConnections DescribeVpcs
           GetCoipPoolUsage GetSecurityGroupsForVpc`,
        ),
        ...elb(
          `DescribeCapacityReservation DescribeListenerAttributes DescribeListenerCertificates DescribeListeners
           DescribeLoadBalancerAttributes DescribeLoadBalancers DescribeRules DescribeSSLPolicies DescribeTags
           DescribeTargetGroupAttributes DescribeTargetGroups DescribeTargetHealth DescribeTrustStores`,
        ),
        ...actions("acm", "DescribeCertificate ListCertificates"),
        ...actions("iam", "GetServerCertificate ListServerCertificates"),
        "cognito-idp:DescribeUserPoolClient",
      ],
      resources: ["*"],
    },
    {
      sid: "Protect",
      actions: [
        ...["waf-regional", "wafv2"].flatMap((service) =>
          actions(service, "AssociateWebACL DisassociateWebACL GetWebACL GetWebACLForResource"),
        ),
        ...actions("shield", "CreateProtection DeleteProtection DescribeProtection GetSubscriptionState"),
        ...elb("SetWebAcl"),
      ],
      resources: ["*"],
    },
    {
      sid: "FirstLoadBalancerOfTheAccount",
      actions: ["iam:CreateServiceLinkedRole"],
      resources: ["*"],
      conditions: { StringEquals: { "iam:AWSServiceName": "elasticloadbalancing.amazonaws.com" } },
    },
  ];
}

type Conditions = Record<"owned" | "claimed" | "keepsOwner", Record<string, string>>;

// The controller's own policy accepts any cluster's tag. This one accepts only this cluster's.
function ownership(cluster: string): Conditions {
  return {
    owned: { [`aws:ResourceTag/${OWNER_TAG}`]: cluster },
    claimed: { [`aws:RequestTag/${OWNER_TAG}`]: cluster },
    keepsOwner: { [`aws:RequestTag/${OWNER_TAG}`]: "true" },
  };
}

function securityGroups({ name, partition }: AddonCluster): PolicyStatement[] {
  const { owned, claimed, keepsOwner } = ownership(name);
  const resources = [`arn:${partition}:ec2:*:*:security-group/*`];
  return [
    {
      // The nodes' groups, which it opens to its load balancers, do not carry its tag.
      sid: "OpenSecurityGroups",
      actions: actions("ec2", "AuthorizeSecurityGroupIngress CreateSecurityGroup RevokeSecurityGroupIngress"),
      resources: ["*"],
    },
    {
      sid: "TagNewSecurityGroups",
      actions: ["ec2:CreateTags"],
      resources,
      conditions: { StringEquals: { "ec2:CreateAction": "CreateSecurityGroup", ...claimed } },
    },
    {
      sid: "ChangeOwnSecurityGroups",
      actions: actions("ec2", "CreateTags DeleteSecurityGroup DeleteTags"),
      resources,
      conditions: { StringEquals: owned, Null: keepsOwner },
    },
  ];
}

function loadBalancers({ name, partition }: AddonCluster): PolicyStatement[] {
  const { owned, claimed, keepsOwner } = ownership(name);
  const arns = (...paths: string[]): string[] =>
    paths.map((path) => `arn:${partition}:elasticloadbalancing:*:*:${path}`);
  const tagged = arns("targetgroup/*/*", "loadbalancer/app/*/*", "loadbalancer/net/*/*");
  return [
    {
      sid: "CreateOwn",
      actions: elb("CreateLoadBalancer CreateTargetGroup"),
      resources: ["*"],
      conditions: { StringEquals: claimed },
    },
    {
      sid: "TagNew",
      actions: elb("AddTags"),
      resources: tagged,
      conditions: {
        StringEquals: { "elasticloadbalancing:CreateAction": ["CreateLoadBalancer", "CreateTargetGroup"], ...claimed },
      },
    },
    {
      sid: "RetagOwn",
      actions: elb("AddTags RemoveTags"),
      resources: tagged,
      conditions: { StringEquals: owned, Null: keepsOwner },
    },
    {
      sid: "ChangeOwn",
      actions: elb(
        `DeleteLoadBalancer DeleteTargetGroup ModifyCapacityReservation ModifyIpPools ModifyListenerAttributes
         ModifyLoadBalancerAttributes ModifyTargetGroup ModifyTargetGroupAttributes SetIpAddressType
         SetSecurityGroups SetSubnets`,
      ),
      resources: ["*"],
      conditions: { StringEquals: owned },
    },
    {
      sid: "Listeners",
      actions: elb(
        `AddListenerCertificates CreateListener CreateRule DeleteListener DeleteRule ModifyListener ModifyRule
         RemoveListenerCertificates SetRulePriorities`,
      ),
      resources: ["*"],
    },
    {
      sid: "TagListeners",
      actions: elb("AddTags RemoveTags"),
      resources: arns(...["listener", "listener-rule"].flatMap((kind) => [`${kind}/app/*/*/*`, `${kind}/net/*/*/*`])),
    },
    {
      // A TargetGroupBinding may name a group that something else made.
      sid: "Targets",
      actions: elb("DeregisterTargets RegisterTargets"),
      resources: arns("targetgroup/*/*"),
    },
  ];
}
