import { mergeValues } from "../../constructs/core/maps";
import { parseAppliedYaml } from "../../constructs/core/yaml";
import { field, isOfType, TYPES, type KubernetesObject } from "../live/objects";
import { isKnownText } from "./stack";

/** Whether an object is an Argo CD Application for the cluster that holds it. */
export function isLocalApplication(object: KubernetesObject): boolean {
  const { server, name } = field<{ server?: unknown; name?: unknown }>(object, "spec.destination") ?? {};
  return isOfType(object, TYPES.application) && (server === "https://kubernetes.default.svc" || name === "in-cluster");
}

/** The Application with the chart values that it holds as text made a structure, so that each is compared and masked. */
export function withValuesParsed(application: KubernetesObject): KubernetesObject {
  const text = field<unknown>(application, "spec.source.helm.values");
  const [values] = isKnownText(text) ? parseAppliedYaml(text) : [];
  return values === undefined
    ? application
    : (mergeValues(application, { spec: { source: { helm: { values } } } }) as KubernetesObject);
}

export function chartValuesOf(application: KubernetesObject): unknown {
  return (
    field(application, "spec.source.helm.valuesObject") ??
    field(withValuesParsed(application), "spec.source.helm.values")
  );
}
