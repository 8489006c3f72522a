import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import type * as z from "zod";
import type { AddonCluster } from "./definition";
import { checkAddon } from "./rules";
import type { ComponentProps } from "../terraform/component.construct";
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
  constructor(scope: Construct, id: string, props: AddonProps<Shape, object>) {
    super(scope, id, props);
    const { argoCd } = props;
    const cluster = { platform: "kubernetes" as const, name: "default", ...props.cluster };
    const addon = this.choose(props, (chosen) => checkAddon({ ...chosen, cluster, argoCd: argoCd?.spec }));
    const companions = this.missingCompanions(addon).map(
      (definition) =>
        new Addon(this, definition.name, {
          definition,
          cluster,
          argoCd: definition.helmOnly ? undefined : argoCd,
          dependsOn: this.installedFirst,
        }),
    );
    this.install(addon, { cluster, dependsOn: companions, transform: props.transform?.release });
  }
}
