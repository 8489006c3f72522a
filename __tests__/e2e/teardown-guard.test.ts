import { join } from "node:path";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { KubernetesProvider } from "@cdktf/provider-kubernetes/lib/provider";
import { App, TerraformStack } from "cdktf";
import { TeardownGuard } from "../../constructs/kubernetes/teardown/guard.construct";
import { LOAD_BALANCERS } from "../../constructs/addons/catalogue/aws-load-balancer-controller";
import { Manifests, ReleaseRecovery } from "../../constructs/exports/kubernetes";
import { karpenterLeftovers } from "../../constructs/karpenter/installable";
import { startKubernetes, tempFolder, Terraform } from "./rig";

const BINDINGS_CRD = {
  apiVersion: "apiextensions.k8s.io/v1",
  kind: "CustomResourceDefinition",
  metadata: { name: "targetgroupbindings.elbv2.k8s.aws" },
  spec: {
    group: "elbv2.k8s.aws",
    scope: "Namespaced",
    names: { kind: "TargetGroupBinding", plural: "targetgroupbindings" },
    versions: [{ name: "v1beta1", served: true, storage: true, schema: { openAPIV3Schema: { type: "object" } } }],
  },
};

const service = (name, finalizers) => ({
  apiVersion: "v1",
  kind: "Service",
  metadata: { name, finalizers },
  spec: { type: "LoadBalancer", ports: [{ port: 80 }] },
});
const ingress = (name, finalizers) => ({
  apiVersion: "networking.k8s.io/v1",
  kind: "Ingress",
  metadata: { name, finalizers },
  spec: { defaultBackend: { service: { name: "web", port: { number: 80 } } } },
});

function guardedController(kubeconfig, leftovers = LOAD_BALANCERS, timeout = "50s") {
  const app = new App({ outdir: tempFolder(), stackTraces: false });
  const stack = new TerraformStack(app, "guarded");
  stack.addOverride("terraform.backend.local.path", "terraform.tfstate");
  new HelmProvider(stack, "helm", { kubernetes: { configPath: kubeconfig } });
  const controller = new Manifests(stack, "controller", { objects: [BINDINGS_CRD] });
  new TeardownGuard(stack, "guard", { leftovers, timeout, tolerations: [], dependsOn: [controller] });
  new KubernetesProvider(stack, "kubernetes", { configPath: kubeconfig });
  new ReleaseRecovery(stack, "keelson");
  app.synth();
  return new Terraform(join(app.outdir, "stacks", "guarded"));
}

test("a destroy stops at the load balancers that the controller made, names them, and ignores others", async () => {
  const cluster = await startKubernetes();
  await cluster.kubectl(["label", "namespace", "kube-system", "pod-security.kubernetes.io/enforce=restricted"]);
  const stack = guardedController(cluster.kubeconfig);
  await stack.apply();
  await cluster.apply([
    service("nlb", ["service.k8s.aws/resources"]),
    ingress("alb", ["ingress.k8s.aws/resources"]),
    ingress("shared-alb", ["example.com/first", "group.ingress.k8s.aws/shop"]),
    service("not-ours", ["example.com/other"]),
    ingress("nginx", []),
  ]);

  const refused = await stack.destroy({ allowFailure: true });
  expect(refused.stderr).toContain("load-balancers-remain");
  const { items } = await cluster.get("pods", "-n", "kube-system", "--field-selector=status.phase=Failed");
  expect(items[0].status.message.match(/^still there: .*/gm)).toEqual([
    "still there: Service default/nlb",
    "still there: Ingress default/alb",
    "still there: Ingress default/shared-alb",
  ]);
  const releases = async () =>
    (await cluster.helm(["list", "--all-namespaces", "--short"])).stdout.split(/\s/).filter(Boolean);
  expect(await releases()).toEqual(["controller", "load-balancer-teardown"]);

  // Going back: Helm by itself would refuse to upgrade a release that it had begun to uninstall.
  await stack.apply();
  expect(await stack.drift()).toBe("");
  expect((await cluster.helm(["get", "hooks", "load-balancer-teardown", "-n", "kube-system"])).stdout).toMatch(
    /pre-delete/,
  );

  await cluster.kubectl([
    "patch",
    "service/nlb",
    "ingress/alb",
    "ingress/shared-alb",
    "--type=merge",
    "-p",
    '{"metadata":{"finalizers":null}}',
  ]);
  await stack.destroy();
  expect(await releases()).toEqual([]);
  expect(
    (await cluster.get("jobs,serviceaccounts", "-n", "kube-system")).items.map(({ metadata }) => metadata.name),
  ).toEqual(["default"]);
});

test("Karpenter's guard waits for a namespaced object outside its own namespace", async () => {
  const cluster = await startKubernetes();
  const kinds = [{ group: BINDINGS_CRD.spec.group, resource: BINDINGS_CRD.spec.names.plural }];
  const stack = guardedController(cluster.kubeconfig, { ...karpenterLeftovers("1.14.0", "1.34"), kinds }, "10s");
  await stack.apply();
  const metadata = { name: "web", namespace: "default" };
  await cluster.apply([{ apiVersion: "elbv2.k8s.aws/v1beta1", kind: "TargetGroupBinding", metadata }]);
  expect((await stack.destroy({ allowFailure: true })).stderr).toContain("karpenter-nodes-remain");
  await cluster.kubectl(["delete", "targetgroupbinding", "web", "-n", "default"]);
  await stack.destroy();
});
