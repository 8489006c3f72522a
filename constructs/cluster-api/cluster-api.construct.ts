import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import type * as z from "zod";
import { mapValues } from "../core";
import { InstalledComponent } from "../kubernetes/installed.construct";
import type { ComponentProps } from "../terraform/component.construct";
import { clusterApiInstallable } from "./rules";
import { clusterApiSchema } from "./template";
import { ClusterCreateWorkflow } from "./workflows/create-workflow.construct";
import { ClusterDeleteWorkflow } from "./workflows/delete-workflow.construct";
import { ClusterRequest } from "./workflows/request.construct";
import { ClusterStatusReporter } from "./workflows/status-reporter.construct";

export type ClusterApiProps = z.input<typeof clusterApiSchema> &
  ComponentProps<{ status: ReleaseConfig; create: ReleaseConfig; delete: ReleaseConfig; request: ReleaseConfig }>;

/** Lets a management cluster hand out AWS clusters: workflows that create, report and delete, and the first requests. */
export class ClusterApi extends InstalledComponent {
  /** The WorkflowTemplate that the others report through. */
  readonly statusReporter: ClusterStatusReporter;
  /** The create workflows, by template. */
  readonly createWorkflows: Readonly<Record<string, ClusterCreateWorkflow>>;
  /** The delete workflow. */
  readonly deleteWorkflow: ClusterDeleteWorkflow;
  /** The requests, by cluster. */
  readonly requests: Readonly<Record<string, ClusterRequest>>;

  constructor(scope: Construct, id: string, props: ClusterApiProps) {
    super(scope, id, props);
    const spec = this.settings(clusterApiSchema, props, this.problems);
    if (!this.isChecked) this.join({ installable: clusterApiInstallable(spec) });
    const { namespace, images, statusReport, templates, clusters, deleteTimeout } = spec;
    const { transform = {} } = props;

    // This release makes the namespace, so the others wait for it.
    this.statusReporter = new ClusterStatusReporter(this, "status", {
      namespace,
      images,
      ...statusReport,
      dependsOn: props.dependsOn,
      transform: { release: transform.status },
    });
    const shared = { namespace, images, dependsOn: [this.statusReporter] };
    this.deleteWorkflow = new ClusterDeleteWorkflow(this, "delete", {
      ...shared,
      deleteTimeout,
      uninstallChart: Object.values(templates).some(({ chart }) => chart !== undefined),
      transform: { release: transform.delete },
    });
    this.createWorkflows = mapValues(
      templates,
      (template, name) =>
        new ClusterCreateWorkflow(this, `create-${name}`, {
          name,
          ...shared,
          ...template,
          declared: Object.keys(clusters).sort(),
          transform: { release: transform.create },
        }),
    );
    this.requests = mapValues(clusters, ({ template }, name) => {
      const workflow = this.createWorkflows[template];
      const dependsOn = workflow && [workflow];
      return new ClusterRequest(this, `request-${name}`, {
        name,
        namespace,
        template,
        dependsOn,
        transform: { release: transform.request },
      });
    });
  }
}
