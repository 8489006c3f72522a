import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import type * as z from "zod";
import { ANY_CLUSTER } from "../kubernetes/cluster";
import type { Decided } from "../kubernetes/installable";
import type { ComponentProps } from "../terraform/component.construct";
import type { AddonCluster } from "./definition";
import { InstalledAddon, type AddonSettingsProps } from "./installed-addon.construct";

export type AddonProps<
  Shape extends z.ZodRawShape = z.ZodRawShape,
  Values extends object = Record<string, unknown>,
> = AddonSettingsProps<Shape, Values> & {
  /** What is known of the cluster. Its name marks what some add-ons make, and defaults to `default`. */
  readonly cluster?: Partial<
    Pick<AddonCluster, "name" | "kubernetesVersion" | "existing" | "addons" | "tolerations">
  > & {
    readonly platform?: "gke" | "kubernetes";
  };
} & ComponentProps<{ release: ReleaseConfig }>;

/** An add-on that needs nothing from AWS, on any cluster. On EKS, use `AwsAddon`. */
export class Addon<Shape extends z.ZodRawShape = z.ZodRawShape> extends InstalledAddon {
  /** A fleet's stacks give `decided`. */
  constructor(scope: Construct, id: string, props: AddonProps<Shape, object>, decided?: Decided) {
    super(scope, id, props);
    const { argoCd, cluster } = props;
    const addon = this.resolve(props, ANY_CLUSTER, { name: "default", ...cluster }, decided);
    const companions = this.missingCompanions(addon).map(
      (definition) =>
        new Addon(this, definition.name, {
          definition,
          cluster,
          argoCd: definition.helmOnly ? undefined : argoCd,
          dependsOn: this.installedFirst,
        }),
    );
    this.install(addon, { dependsOn: companions, transform: props.transform?.release });
  }
}
