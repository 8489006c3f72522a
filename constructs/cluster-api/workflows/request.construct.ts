import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import * as z from "zod";
import { declaredClusterSchema } from "../template";
import { workloadClusterName, createWorkflowName, requestName } from "../names";
import { placeShape } from "./schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { Manifests } from "../../kubernetes/helm/release.construct";
import { ARGO_API } from "./steps.construct";

const schema = z.strictObject({
  /** The cluster's name. Defaults to the construct's ID. */
  name: workloadClusterName.optional(),
  namespace: placeShape.namespace,
  ...declaredClusterSchema.shape,
});

export type ClusterRequestProps = z.input<typeof schema> & ComponentProps<{ release: ReleaseConfig }>;

/** Submits a create workflow for one cluster, once. Destroying it removes the Workflow, and never the cluster. */
export class ClusterRequest extends Component {
  /** The Workflow's name. */
  readonly name: string;
  /** The release that holds it. */
  readonly manifests: Manifests;

  constructor(scope: Construct, id: string, props: ClusterRequestProps) {
    super(scope, id, props);
    const { name: cluster = id, namespace, template } = this.settings(schema, { ...props, name: props.name ?? id });
    this.name = requestName(cluster);
    const spec = {
      workflowTemplateRef: { name: createWorkflowName(template) },
      arguments: { parameters: [{ name: "name", value: cluster }] },
    };
    this.manifests = new Manifests(this, "objects", {
      name: this.name,
      namespace,
      wait: false,
      objects: [{ apiVersion: ARGO_API, kind: "Workflow", metadata: { name: this.name }, spec }],
      dependsOn: props.dependsOn,
      transform: props.transform,
    });
    // Any upgrade of the release would bring back a Workflow that has been cleared away, and so run it again.
    const { release } = this.manifests;
    release.lifecycle = { ignoreChanges: ["values", "timeout", "wait", "max_history"], ...release.lifecycle };
  }
}
