import {
  DataGoogleContainerCluster,
  type DataGoogleContainerClusterConfig,
} from "@cdktf/provider-google/lib/data-google-container-cluster";
import type { ITerraformDependable } from "cdktf";
import type { Construct } from "constructs";
import type * as z from "zod";
import { namedExistingClusterSchema } from "./schema";
import type { GkeFacts } from "./facts";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { connectionOf, countZones, type IGkeCluster } from "./cluster-ref.construct";

export type ExistingGkeClusterProps = z.input<typeof namedExistingClusterSchema> &
  ComponentProps<{ cluster: DataGoogleContainerClusterConfig }>;

/** A cluster that is looked up by name, and never changed. */
export class ExistingGkeCluster extends Component implements IGkeCluster {
  readonly facts: GkeFacts;
  readonly name: string;
  readonly project: string;
  readonly location: string;
  readonly endpoint: string;
  readonly certificateAuthority?: string;
  readonly zoneCount: number;

  constructor(scope: Construct, id: string, props: ExistingGkeClusterProps) {
    super(scope, id, props);
    const { name, project, location, endpoint } = this.settings(namedExistingClusterSchema, props);
    const cluster = this.add(
      DataGoogleContainerCluster,
      "",
      { name, project, location, dependsOn: [...this.prerequisites] },
      props.transform?.cluster,
    );
    const connection = connectionOf(cluster, endpoint);
    this.facts = { location };
    // Not the data source's: when Terraform puts off reading it, the plan would replace every pool.
    this.name = name;
    this.project = project;
    this.location = location;
    this.endpoint = connection.endpoint;
    this.certificateAuthority = connection.certificateAuthority;
    this.zoneCount = countZones(cluster);
  }

  override get dependables(): ITerraformDependable[] {
    return [...this.prerequisites];
  }
}
