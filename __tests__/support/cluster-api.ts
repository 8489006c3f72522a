import { mergeValues } from "../../constructs/core/maps";

export const CLUSTER_CHART = { repository: "https://charts.example.com/capi" };
export const AMI = "ami-0123456789abcdef0";

/** A valid cluster template, with the changes merged in. */
export function clusterTemplate(changes = {}) {
  const template = {
    region: "eu-west-1",
    kubernetesVersion: "1.34.3",
    ami: AMI,
    controlPlane: { instanceType: "t3.large" },
    machinePools: { main: { instanceType: "m6i.large", replicas: 2 } },
  };
  return mergeValues(template, changes) as typeof template;
}

/** A management cluster with the one template `standard`. */
export function managementCluster(template = {}, settings = {}, cluster = {}) {
  const clusterApi = { namespace: "tenants", templates: { standard: clusterTemplate(template) }, ...settings };
  return { kind: "kubernetes", clusterApi, ...cluster };
}
