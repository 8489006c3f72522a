// How charts that follow `helm create` name and select their objects.
import type { AnyMap } from "../../core/maps";

/** A Deployment, DaemonSet or StatefulSet that a chart makes. Its selector cannot change, which limits adoption. */
export interface ChartWorkload {
  readonly kind: "Deployment" | "DaemonSet" | "StatefulSet";
  readonly name: string;
  readonly selector: Readonly<Record<string, string>>;
}

interface Naming {
  readonly releaseName: string;
  /** The values that the user gave. */
  readonly overrides: AnyMap;
}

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
export function soleDeployment(context: Naming, chart: string): ChartWorkload {
  return {
    kind: "Deployment",
    name: fullName(context, chart),
    selector: selectorOf(context, shortName(context, chart)),
  };
}
