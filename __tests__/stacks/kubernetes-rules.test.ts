import { fleetOf, problemsOf } from "../support/check";

const cloud = { cloud: { organization: "example" } };
const variables = { kubeconfig: {} };

test.each([undefined, "clusters/lab.yaml"])("the kubeconfig %s is not on Terraform Cloud's runners", (kubeconfig) => {
  expect(problemsOf(fleetOf({ kind: "kubernetes", kubeconfig }, { backend: cloud }))).toMatchObject([
    { rule: "kubernetes/kubeconfig-on-remote-runner", severity: "warning" },
  ]);
});

test("another backend, or a path that the workspace providers, is fine", () => {
  expect(problemsOf(fleetOf({ kind: "kubernetes" }, { backend: { gcs: { bucket: "state" } } }))).toEqual([]);
  const cluster = { kind: "kubernetes", kubeconfig: { $variable: "kubeconfig" } };
  expect(problemsOf(fleetOf(cluster, { backend: cloud, variables }))).toEqual([]);
});
