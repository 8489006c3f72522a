import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { checkManifests } from "./rules";
import { manifestsSchema } from "./schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { addStackFiles } from "../../terraform/stack-files.construct";
import { installation } from "./installation.construct";
import { registerOnCluster, lateAddonsIn } from "../cluster-components.construct";
import { OBJECTS_CHART } from "./objects-chart";

export type ManifestsProps = z.input<typeof manifestsSchema> & ComponentProps<{ release: ReleaseConfig }>;

/** Applies Kubernetes objects as one Helm release, also those whose CRD arrives earlier in the same apply. */
export class Manifests extends Component {
  /** The `helm_release` resource that holds the objects. */
  readonly release: Release;

  constructor(scope: Construct, id: string, props: ManifestsProps) {
    super(scope, id, props);
    const spec = this.settings(
      manifestsSchema,
      props,
      (manifests) => checkManifests({ id, manifests }),
      (manifests) =>
        registerOnCluster(
          this,
          {
            section: "manifests",
            spec: { name: id, ...manifests, dependsOn: lateAddonsIn(props.dependsOn) },
          },
          props.dependsOn,
        ),
    );
    this.release = this.add(
      Release,
      "",
      {
        ...installation(this, spec),
        chart: addStackFiles(this, OBJECTS_CHART.name, OBJECTS_CHART.files),
        values: [this.helmValues("values", { objects: spec.objects })],
      },
      props.transform?.release,
    );
  }

  override get dependables(): ITerraformDependable[] {
    return [this.release];
  }
}
