import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import * as z from "zod";
import { DELETE_WORKFLOW, LABEL_LIMIT, longestClusterName } from "../names";
import { GROUPS, CLUSTER_API_KINDS, pluralOf } from "../objects";
import { deletionShape, placeShape, reportingShape } from "./schema";
import { secondsOf } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { Manifests } from "../../kubernetes/helm/release.construct";
import {
  access,
  allow,
  allowReleases,
  clusterWorkflow,
  imagesIn,
  WORKLOAD_MOUNT,
  type Script,
} from "./steps.construct";
import { CHECK_DELETE, DELETE_CLUSTER, REMOVE_LOAD_BALANCERS, UNINSTALL_CLUSTER_CHART } from "./scripts/delete";

const schema = z.strictObject({
  ...placeShape,
  ...reportingShape,
  ...deletionShape,
  /** Whether a template in this namespace uses the `cluster-api-aws` chart, whose release must go too. @default false */
  uninstallChart: z.boolean().default(false),
});

export type ClusterDeleteWorkflowProps = z.input<typeof schema> & ComponentProps<{ release: ReleaseConfig }>;

const PARTS = CLUSTER_API_KINDS.filter((kind) => kind !== "Cluster").map(
  (kind) => `${pluralOf(kind)}.v1beta2.${GROUPS[kind]}`,
);
const FORCE = {
  name: "force",
  value: "false",
  enum: ["false", "true"],
  description: "Whether to go on without asking the cluster to remove its load balancers, when it cannot answer.",
};

/** The WorkflowTemplate `delete-cluster`, which removes a cluster's load balancers and then the cluster. */
export class ClusterDeleteWorkflow extends Component {
  /** The WorkflowTemplate's name, and its service account's. */
  readonly name: string = DELETE_WORKFLOW;
  /** The release that holds it. */
  readonly manifests: Manifests;

  constructor(scope: Construct, id: string, props: ClusterDeleteWorkflowProps) {
    super(scope, id, props);
    const { namespace, images, statusTemplate, deleteTimeout, uninstallChart } = this.settings(schema, props);
    const { kubectl: image, helm } = imagesIn(this, images);
    const seconds = secondsOf(deleteTimeout);
    const force = { FORCE: "{{workflow.parameters.force}}" };
    const checks = { ...force, LONGEST_NAME: LABEL_LIMIT, REQUIRED_APIS: `${GROUPS.Cluster}/v1beta2` };
    const scripts: Script[] = [
      { name: "check", image, source: CHECK_DELETE, env: checks },
      {
        name: "remove-load-balancers",
        image,
        source: REMOVE_LOAD_BALANCERS,
        seconds,
        mounts: [WORKLOAD_MOUNT],
        env: force,
      },
      { name: "delete", image, source: DELETE_CLUSTER, seconds, env: { PARTS: PARTS.join(",") } },
    ];
    const rules = allow(["get", "list", "delete"], CLUSTER_API_KINDS);
    if (uninstallChart) {
      const env = { LONGEST_NAME: longestClusterName({ machinePools: {}, chart: {} }) };
      scripts.push({ name: "uninstall-chart", image: helm, source: UNINSTALL_CLUSTER_CHART, env });
      rules.push(allowReleases(["get", "list", "update", "delete"]));
    }

    const { name } = this;
    const workflow = clusterWorkflow({
      name,
      description: "Deletes a cluster, after its load balancers. Submit it again to continue after a failure.",
      parameters: [FORCE],
      statusTemplate,
      statuses: ["deleting", "deleted"],
      scripts,
    });
    this.manifests = new Manifests(this, "objects", {
      name,
      namespace,
      objects: [...access(name, namespace, rules), workflow],
      dependsOn: props.dependsOn,
      transform: props.transform,
    });
  }
}
