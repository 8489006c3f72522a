import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import type { ComponentProps } from "../../terraform/component.construct";
import { addStackFiles } from "../../terraform/stack-files.construct";
import { InstalledComponent } from "../installed.construct";
import { manifestsInstallable } from "./installables";
import { installation } from "./installation.construct";
import { OBJECTS_CHART } from "./objects-chart";
import { manifestsSchema } from "./schema";

export type ManifestsProps = z.input<typeof manifestsSchema> & ComponentProps<{ release: ReleaseConfig }>;

/** Applies Kubernetes objects as one Helm release, also those whose CRD arrives earlier in the same apply. */
export class Manifests extends InstalledComponent {
  /** The `helm_release` resource that holds the objects. */
  readonly release: Release;

  constructor(scope: Construct, id: string, props: ManifestsProps) {
    super(scope, id, props);
    const spec = this.settings(manifestsSchema, props, this.problems);
    if (!this.isChecked) this.join({ installable: manifestsInstallable(id, spec) });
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
