// How charts that follow `helm create` name and select their objects.
import type { AddonContext, AddonWorkload } from "../../addons/definition";

type Naming = Pick<AddonContext, "releaseName" | "overrides">;

function override({ overrides }: Naming, key: string): string | undefined {
  const value = overrides[key];
  return typeof value === "string" && value !== "" ? value : undefined;
}

export function shortName(context: Naming, chart: string): string {
  return override(context, "nameOverride") ?? chart;
}

export function fullName(context: Naming, chart: string): string {
  const [name, { releaseName }] = [shortName(context, chart), context];
  return override(context, "fullnameOverride") ?? (releaseName.includes(name) ? releaseName : `${releaseName}-${name}`);
}

export function selectorOf({ releaseName }: Naming, name: string, component?: string): Record<string, string> {
  return {
    "app.kubernetes.io/name": name,
    "app.kubernetes.io/instance": releaseName,
    ...(component && { "app.kubernetes.io/component": component }),
  };
}

/** The one Deployment of a chart that has no other. */
export function soleDeployment(context: Naming, chart: string): AddonWorkload {
  return {
    kind: "Deployment",
    name: fullName(context, chart),
    selector: selectorOf(context, shortName(context, chart)),
  };
}
