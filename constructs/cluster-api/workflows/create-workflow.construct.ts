import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import * as z from "zod";
import { secondsOf, type AnyMap } from "../../core";
import { Manifests } from "../../kubernetes/helm/release.construct";
import { mirrored } from "../../kubernetes/mirrors";
import { mirrorsOf } from "../../kubernetes/mirrors.construct";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { CHART_NAME, chartPatches, chartValues } from "../chart";
import {
  addonInstallations,
  calicoInstallations,
  cloudControllerInstallation,
  type Installation,
} from "../installations";
import { workloadClusterName, createWorkflowName, longestClusterName, templateName } from "../names";
import { clusterObjects, GROUPS, CLUSTER_API_KINDS, nodeLabels } from "../objects";
import { checkCreateWorkflow } from "../rules";
import { clusterTemplateSchema } from "../template";
import { placeShape, reportingShape, type Images } from "./schema";
import {
  APPLY_OBJECTS,
  CHECK_CREATE,
  INSTALL_CLUSTER_CHART,
  INSTALL_IN_WORKLOAD,
  WAIT_FOR_CONTROL_PLANE,
  WAIT_FOR_NODES,
  WAIT_UNTIL_AVAILABLE,
} from "./scripts/create";
import {
  access,
  allow,
  allowReleases,
  clusterWorkflow,
  configMap,
  configMount,
  imagesIn,
  secretMount,
  WORKLOAD_MOUNT,
  type Script,
} from "./steps.construct";

const schema = z.strictObject({
  /** The template's name. The WorkflowTemplate is `create-cluster-` and this. Defaults to the construct's ID. */
  name: templateName.optional(),
  ...placeShape,
  ...reportingShape,
  ...clusterTemplateSchema.shape,
  /** The names of all clusters that are declared in this namespace, from any template. With them, a renamed one is not built twice. @default [] */
  declared: z.array(workloadClusterName).default([]),
});
type Spec = z.output<typeof schema>;

export type ClusterCreateWorkflowProps = z.input<typeof schema> & ComponentProps<{ release: ReleaseConfig }>;

const INSTALL_TIMEOUT = "10m";
/** For a first control plane Machine that never started. */
const REPLACE_MACHINES = { apiGroups: [GROUPS.Cluster], resources: ["machines"], verbs: ["list", "delete"] };

/** A WorkflowTemplate that makes an AWS cluster from a name with Cluster API, equips it, and reports its status. */
export class ClusterCreateWorkflow extends Component {
  /** The template's name, which a `ClusterRequest` takes. */
  readonly template: string;
  /** The WorkflowTemplate's name, and its service account's. */
  readonly name: string;
  /** The release that holds it. */
  readonly manifests: Manifests;
  private readonly spec: Spec;
  private readonly images: Images;
  /** The values of each chart, by step. They may hold a sensitive variable, so they go in a Secret. */
  private readonly values: Record<string, string> = {};

  constructor(scope: Construct, id: string, props: ClusterCreateWorkflowProps) {
    super(scope, id, props);
    const spec = this.settings(schema, { ...props, name: props.name ?? id }, checkCreateWorkflow);
    const template = spec.name ?? id;
    const name = createWorkflowName(template);
    [this.spec, this.template, this.name, this.images] = [spec, template, name, imagesIn(this, spec.images)];

    const workflow = clusterWorkflow({
      name,
      description: `Creates a cluster from the template ${template}. Submit it again to continue after a failure.`,
      statusTemplate: spec.statusTemplate,
      statuses: ["installing", "running"],
      scripts: this.steps(),
    });
    const rules = [...allow(["get", "create", "patch"], CLUSTER_API_KINDS), REPLACE_MACHINES];
    if (spec.chart) rules.push(allowReleases(["get", "list", "create", "update"]));
    this.manifests = new Manifests(this, "objects", {
      name,
      namespace: spec.namespace,
      objects: [
        ...access(name, spec.namespace, rules),
        configMap(name, this.files()),
        { apiVersion: "v1", kind: "Secret", metadata: { name }, stringData: this.values },
        workflow,
      ],
      dependsOn: props.dependsOn,
      transform: props.transform,
    });
  }

  private steps(): Script[] {
    const { spec } = this;
    const { images } = mirrorsOf(this);
    const { storage, others } = addonInstallations(spec, images);
    const install = (installation: Installation): Script => this.install(installation);
    return [
      this.check(),
      this.create(),
      // A cluster is not available before it has a pod network, and takes none before its API answers.
      this.waitFor("wait-for-control-plane", WAIT_FOR_CONTROL_PLANE, spec.timeouts.controlPlane, [WORKLOAD_MOUNT]),
      ...[cloudControllerInstallation(spec, images), ...calicoInstallations(spec, images)].map(install),
      this.waitFor("wait-until-available", WAIT_UNTIL_AVAILABLE, spec.timeouts.available),
      ...storage.map(install),
      this.waitFor("wait-for-nodes", WAIT_FOR_NODES, spec.timeouts.available, [configMount(this.name), WORKLOAD_MOUNT]),
      ...others.map(install),
    ];
  }

  private check(): Script {
    const { spec } = this;
    const apis = [...new Set(Object.values(GROUPS))].map((group) => `${group}/v1beta2`);
    return {
      name: "check",
      image: this.images.kubectl,
      source: CHECK_CREATE,
      mounts: [configMount(this.name)],
      env: {
        TEMPLATE: this.template,
        DECLARED: spec.declared.join(" "),
        USES_CHART: spec.chart !== undefined,
        LONGEST_NAME: longestClusterName(spec),
        REQUIRED_APIS: [...apis, ...(spec.chart ? [`${GROUPS.Cluster}/v1beta1`] : [])].join(" "),
      },
    };
  }

  private create(): Script {
    const { chart, declared } = this.spec;
    const step = { name: "create", mounts: [configMount(this.name)], env: { DECLARED: declared.join(" ") } };
    if (chart === undefined) return { ...step, image: this.images.kubectl, source: APPLY_OBJECTS };
    return this.helmStep(
      { ...step, source: INSTALL_CLUSTER_CHART },
      { ...chart, chart: CHART_NAME, values: chartValues(this.spec) },
    );
  }

  private waitFor(name: string, source: string, timeout: string, mounts?: Script["mounts"]): Script {
    return { name, image: this.images.kubectl, source, seconds: secondsOf(timeout), mounts };
  }

  private install(installation: Installation): Script {
    const { name, releaseName = name, namespace, wait } = installation;
    const env = { RELEASE: releaseName, RELEASE_NAMESPACE: namespace, WAIT: wait };
    return this.helmStep(
      { name: `install-${name}`, source: INSTALL_IN_WORKLOAD, mounts: [WORKLOAD_MOUNT], env },
      installation,
    );
  }

  private helmStep(
    step: Omit<Script, "image">,
    {
      repository,
      chart,
      version,
      values,
      timeout = INSTALL_TIMEOUT,
    }: Omit<Installation, "name" | "namespace" | "wait">,
  ): Script {
    this.values[step.name] = this.helmValues([step.name, "values"], values);
    return {
      ...step,
      image: this.images.helm,
      seconds: secondsOf(timeout) || secondsOf(INSTALL_TIMEOUT),
      mounts: [...(step.mounts ?? []), secretMount("VALUES", this.name, step.name)],
      env: { ...step.env, REPOSITORY: mirrored(repository, mirrorsOf(this).charts), CHART: chart, VERSION: version },
    };
  }

  private files(): Record<string, string | undefined> {
    const { spec, template } = this;
    const items = clusterObjects(template, spec);
    return {
      "objects.json": this.json("cluster", { apiVersion: "v1", kind: "List", items }),
      "kustomization.json": spec.chart && this.json("kustomization", this.kustomization()),
      pools: Object.entries(spec.machinePools)
        .map(([name, pool]) => `${name} ${pool.replicas} ${nodeLabels(name, pool)}\n`)
        .join(""),
    };
  }

  private kustomization(): AnyMap {
    const patches = chartPatches(this.template, this.spec).map(({ target, body }, index) => ({
      target,
      patch: this.json(["patch", String(index)], body),
    }));
    return { resources: ["chart.yaml"], patches };
  }
}
