import { IamRolePolicy, type IamRolePolicyConfig } from "@cdktf/provider-aws/lib/iam-role-policy";
import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import { Fn, type ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { AN_EKS_CLUSTER, type IEksCluster } from "../aws/eks/facts";
import { ipv6CniStatements } from "../aws/eks/networking/vpc-cni";
import { AssociationWait, type AssociationWaitConfig } from "../aws/eks/pod-role.construct";
import type { Identity } from "../aws/fields";
import { irsaTrust, podIdentityTrust, policyDocument } from "../aws/iam/policy";
import { derivedName } from "../aws/names";
import { InterruptionQueue, type IInterruptionQueue } from "../aws/queue/interruption-queue.construct";
import { QUEUE_NAME_LIMIT } from "../aws/queue/schema";
import type { WithValues } from "../core";
import type { KubernetesObject } from "../kubernetes/fields";
import { HelmRelease, Manifests } from "../kubernetes/helm/release.construct";
import { hasMonitoring, type Decided } from "../kubernetes/installable";
import { InstalledComponent } from "../kubernetes/installed.construct";
import { mirrorsOf } from "../kubernetes/mirrors.construct";
import { partDependencies } from "../kubernetes/order/gate.construct";
import { TeardownGuard } from "../kubernetes/teardown/guard.construct";
import type { ComponentProps } from "../terraform/component.construct";
import { forget } from "../terraform/lifecycle.construct";
import type { Transform } from "../terraform/transform";
import { checkKarpenterAdoption } from "./adoption.construct";
import { karpenterInstallable, karpenterLeftovers } from "./installable";
import { KarpenterModule, moduleConfig, type KarpenterModuleConfig } from "./module.construct";
import { nodeOverlayObject } from "./node-overlays/schema";
import { nodeClassObject, nodePoolObject } from "./node-pools/objects";
import { needsWindowsRole } from "./node-pools/rules/subject";
import { karpenterGuardPlacement } from "./placement";
import { karpenterSchema, type KarpenterSpec } from "./schema";
import { controllerValues, crdValues, defaultSelectors, withPrefixes } from "./values";
import { KARPENTER_CHARTS } from "./versions";
import { WindowsNodes, type WindowsNodesParts } from "./windows-nodes.construct";

type Settings = z.input<typeof karpenterSchema>;

export type KarpenterProps<Values extends object = Record<string, unknown>> = WithValues<
  Omit<Settings, "interruptionQueue">,
  Values
> & {
  /** The cluster to run on. */
  readonly cluster: IEksCluster;
  /** A queue construct; or settings for a new queue; or the ARN, URL or name of one that exists; or false for none. @default {} */
  readonly interruptionQueue?: IInterruptionQueue | Settings["interruptionQueue"];
} & ComponentProps<
    {
      module: KarpenterModuleConfig;
      associationWait: AssociationWaitConfig;
      crds: ReleaseConfig;
      controller: ReleaseConfig;
      teardownGuard: ReleaseConfig;
      nodeClasses: ReleaseConfig;
      nodePools: ReleaseConfig;
      nodeOverlays: ReleaseConfig;
      cniPolicy: IamRolePolicyConfig;
    } & WindowsNodesParts
  >;

/** Karpenter with its IAM, its interruption queue, its CRDs, and its NodePools and node classes, in one apply. */
export class Karpenter extends InstalledComponent {
  readonly controllerRoleName: string;
  readonly controllerRoleArn: string;
  readonly nodeRoleName: string;
  readonly nodeRoleArn: string;
  /** Absent when `interruptionQueue` is false. */
  readonly interruptionQueue?: IInterruptionQueue;
  /** The module that makes the roles, the access entry and the Pod Identity association. */
  readonly module: KarpenterModule;
  /** The `karpenter-crd` release. */
  readonly crds: HelmRelease;
  /** The `karpenter` release. */
  readonly controller: HelmRelease;
  /** The release that holds the EC2NodeClasses. */
  readonly nodeClasses: Manifests;
  /** The release that holds the NodePools. */
  readonly nodePools: Manifests;

  /** A fleet's stacks give `resolved`. */
  constructor(scope: Construct, id: string, { cluster, ...props }: KarpenterProps<object>, resolved?: Decided) {
    const { installed, others } = partDependencies(props.dependsOn);
    super(scope, id, { ...props, cluster, dependsOn: others }, props.dependsOn);
    this.requireObject("cluster", cluster, "facts", AN_EKS_CLUSTER);
    const { transform = {}, interruptionQueue } = props;
    const givenQueue =
      typeof interruptionQueue === "object" && "addConsumer" in interruptionQueue ? interruptionQueue : undefined;
    const spec = this.settings(
      karpenterSchema,
      givenQueue ? { ...props, interruptionQueue: {} } : props,
      this.problems,
    );
    const mirrors = mirrorsOf(this);
    const isMonitored = resolved?.isMonitored ?? hasMonitoring(this.awaitedInstallables, false);
    const installable = karpenterInstallable(spec, cluster.facts, { isMonitored, mirrors });
    const { placement } = resolved ?? this.joinPlaced(cluster.facts, installable);
    const { identity } = installable;
    cluster.serve?.(installable);
    const tags = { ...cluster.tags, ...spec.tags };

    const queue = givenQueue ?? this.queueFor(spec, cluster, tags);
    queue?.addConsumer(this.node.path);
    this.interruptionQueue = queue;

    const trust = this.trust(spec, cluster, identity);
    const queueStatements = queue?.consumerStatements ?? [];
    const config = moduleConfig(spec, { cluster, identity, trust, queueStatements, tags, mirrors });
    this.module = this.add(KarpenterModule, "", config, transform.module);
    this.controllerRoleName = this.module.output("iam_role_name");
    this.controllerRoleArn = this.module.output("iam_role_arn");
    this.nodeRoleArn = this.module.output("node_iam_role_arn");
    this.nodeRoleName = spec.nodeRoleArn
      ? Fn.replace(this.nodeRoleArn, "/^.*[/]/", "")
      : this.module.output("node_iam_role_name");

    // Earlier releases made the Spot role here, and the whole account uses it.
    forget(this, `aws_iam_service_linked_role.${this.address(["spot"])}`);

    const windows = Object.values(spec.nodeClasses).some(needsWindowsRole)
      ? new WindowsNodes(this, "windows", { cluster, spec, transform })
      : undefined;

    const { namespace, timeout, adopt, version } = spec;
    const release = { namespace, timeout, adopt };
    // Helm never upgrades a chart's own crds folder, so the CRDs are a release of their own, upgraded first.
    this.crds = new HelmRelease(this, "crds", {
      ...release,
      name: "karpenter-crd",
      repository: KARPENTER_CHARTS,
      chart: "karpenter-crd",
      version,
      values: crdValues(spec),
      dependsOn: [cluster, ...installed],
      transform: { release: transform.crds },
    });
    if (adopt) {
      checkKarpenterAdoption(this, this.crds.release, namespace);
    }
    this.controller = new HelmRelease(this, "controller", {
      ...release,
      name: "karpenter",
      repository: KARPENTER_CHARTS,
      chart: "karpenter",
      version,
      skipCrds: true,
      values: controllerValues(spec, {
        cluster: cluster.facts,
        identity,
        roleArn: this.controllerRoleArn,
        queueName: queue?.name,
        isMonitored,
        placement,
        mirrors,
      }),
      // The whole module, so that the policy, the association and the nodes' access all outlive the controller.
      dependsOn: [
        this.crds,
        this.module,
        ...this.addIpv6Policy(spec, cluster, transform.cniPolicy),
        ...(windows ? [windows] : []),
        ...(queue ? [queue] : []),
        ...(identity === "pod-identity" ? [this.waitForAssociation(spec, cluster, transform.associationWait)] : []),
      ],
      transform: { release: transform.controller },
    });
    const guardPlacement = karpenterGuardPlacement(spec, cluster.facts, placement);
    const guard = new TeardownGuard(this, "teardown", {
      leftovers: karpenterLeftovers(version, cluster.facts.kubernetesVersion),
      kubernetesVersion: cluster.facts.kubernetesVersion,
      timeout: spec.teardownTimeout,
      ...guardPlacement,
      namespace: guardPlacement.podNamespace,
      dependsOn: [this.controller],
      transform: { release: transform.teardownGuard },
    });
    const overlays = Object.entries(spec.nodeOverlays).map(([name, overlay]) => nodeOverlayObject(name, overlay));
    // Overlays come before the pools, so that the first nodes are chosen by the right prices.
    const overlayRelease =
      overlays.length > 0 &&
      new Manifests(this, "node-overlays", {
        ...release,
        name: "karpenter-node-overlays",
        objects: overlays,
        dependsOn: [guard],
        transform: { release: transform.nodeOverlays },
      });
    const fitted = withPrefixes(spec, cluster.facts);
    // Both exist even when empty, so that removing the last pool is an edit like any other. They leave the waiting to
    // the guard: Helm forgets a release whose removal timed out.
    this.nodeClasses = new Manifests(this, "node-classes", {
      ...release,
      name: "karpenter-node-classes",
      objects: this.nodeClassObjects(fitted, cluster, tags, windows),
      wait: false,
      dependsOn: [guard],
      transform: { release: transform.nodeClasses },
    });
    this.nodePools = new Manifests(this, "node-pools", {
      ...release,
      name: "karpenter-node-pools",
      objects: Object.entries(fitted.nodePools).map(([name, pool]) => nodePoolObject(name, pool)),
      wait: false,
      dependsOn: overlayRelease ? [this.nodeClasses, overlayRelease] : [this.nodeClasses],
      transform: { release: transform.nodePools },
    });
  }

  /** Waiting for Karpenter is waiting for its NodePools, which come last and go first. */
  override get dependables(): ITerraformDependable[] {
    return this.nodePools.dependables;
  }

  /** The values worth a stack output, by the output's name. */
  get outputs(): Record<string, { description: string; value: string }> {
    const queue = this.interruptionQueue;
    return {
      karpenter_controller_role_arn: {
        description: "The role of Karpenter's controller",
        value: this.controllerRoleArn,
      },
      karpenter_node_role_name: { description: "The role of Karpenter's nodes", value: this.nodeRoleName },
      ...(queue && { karpenter_queue_name: { description: "The queue of interruption events", value: queue.name } }),
    };
  }

  private waitForAssociation(
    { namespace, serviceAccountName }: KarpenterSpec,
    cluster: IEksCluster,
    transform?: Transform<AssociationWaitConfig>,
  ): AssociationWait {
    // The module has no output for its association.
    const triggers = { role: this.controllerRoleArn, serviceAccount: `${namespace}/${serviceAccountName}` };
    const dependsOn = [this.module, ...cluster.podIdentityAgent()];
    return this.add(AssociationWait, "", { triggers, dependsOn }, transform);
  }

  private queueFor(
    { interruptionQueue: queue }: KarpenterSpec,
    cluster: IEksCluster,
    tags: Record<string, string>,
  ): IInterruptionQueue | undefined {
    if (queue === false) return undefined;
    if (typeof queue === "string") return InterruptionQueue.fromExisting(this, "queue", { queue });
    const naming = queue.name || queue.namePrefix ? {} : derivedName(cluster.facts.name, "karpenter", QUEUE_NAME_LIMIT);
    return new InterruptionQueue(this, "queue", { ...queue, ...naming, tags: { ...tags, ...queue.tags } });
  }

  private trust(
    { namespace, serviceAccountName: name }: KarpenterSpec,
    cluster: IEksCluster,
    identity: Identity,
  ): string {
    const account = { namespace, name };
    const statement =
      identity === "irsa" ? irsaTrust(cluster.oidcProvider(), account) : podIdentityTrust(cluster.arn, account);
    // Under this Sid it replaces the module's statement, which trusts every pod of every cluster in the account.
    return this.json("trust", policyDocument([{ ...statement, sid: "PodIdentity" }]));
  }

  /** Lets the VPC CNI on the nodes of an IPv6 cluster assign addresses. A role that was given is left as it is. */
  private addIpv6Policy(
    spec: KarpenterSpec,
    cluster: IEksCluster,
    transform?: Transform<IamRolePolicyConfig>,
  ): IamRolePolicy[] {
    if (cluster.facts.addresses?.ipFamily !== "ipv6" || spec.nodeRoleArn) return [];
    const policy = this.json(["cni", "policy"], policyDocument(ipv6CniStatements(cluster.partition)));
    return [this.add(IamRolePolicy, "cni", { role: this.nodeRoleName, name: "cni-ipv6", policy }, transform)];
  }

  private nodeClassObjects(
    spec: KarpenterSpec,
    cluster: IEksCluster,
    tags: Record<string, string>,
    windows?: WindowsNodes,
  ): KubernetesObject[] {
    const identity = cluster.facts.isolated
      ? { instanceProfile: this.module.output("instance_profile_name") }
      : { role: this.nodeRoleName };
    const defaults = { ...identity, tags: spec.tagNodes ? tags : {}, ...defaultSelectors(cluster) };
    return Object.entries(spec.nodeClasses).map(([name, nodeClass]) =>
      nodeClassObject(
        name,
        windows && needsWindowsRole(nodeClass) ? { ...nodeClass, role: windows.roleName } : nodeClass,
        defaults,
      ),
    );
  }
}
