import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { unlessEmpty } from "../../core/maps";
import { checkRelease } from "./rules";
import { mirrored } from "../mirrors";
import { chartSource, helmReleaseSchema, type HelmReleaseSpec } from "./schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { copyIntoStack } from "../../terraform/local-folder.construct";
import { mirrorsOf } from "../mirrors.construct";
import { installation } from "./installation.construct";
import { registerOnCluster, lateAddonsIn } from "../cluster-components.construct";
import type { WithValues } from "../../core/props";

export type HelmReleaseProps<Values extends object = Record<string, unknown>> = WithValues<
  z.input<typeof helmReleaseSchema>,
  Values
> &
  ComponentProps<{ release: ReleaseConfig }>;

/** Installs a Helm chart from an https repository, an OCI registry or a local folder. */
export class HelmRelease extends Component {
  /** The `helm_release` resource. */
  readonly release: Release;

  constructor(scope: Construct, id: string, props: HelmReleaseProps<object>) {
    super(scope, id, props);
    const spec = this.settings(
      helmReleaseSchema,
      props,
      (release) => checkRelease({ id, release, folder: "." }),
      (release) =>
        registerOnCluster(
          this,
          {
            section: "releases",
            spec: { name: id, ...release, dependsOn: lateAddonsIn(props.dependsOn) },
          },
          props.dependsOn,
        ),
    );
    this.release = this.add(
      Release,
      "",
      {
        ...installation(this, spec),
        ...this.chart(spec),
        values: unlessEmpty(spec.values) && [this.helmValues("values", spec.values)],
        skipCrds: spec.skipCrds || undefined,
        atomic: spec.atomic || undefined,
      },
      props.transform?.release,
    );
  }

  override get dependables(): ITerraformDependable[] {
    return [this.release];
  }

  private chart({
    chart,
    repository,
    version,
  }: HelmReleaseSpec): Pick<ReleaseConfig, "chart" | "repository" | "version"> {
    // The provider would not see an edit that leaves the version alone, but it sees the copy's path change.
    if (chartSource(chart) === "local") return { chart: copyIntoStack(this, "chart", chart) };
    const { charts } = mirrorsOf(this);
    return { chart: mirrored(chart, charts), repository: repository && mirrored(repository, charts), version };
  }
}
