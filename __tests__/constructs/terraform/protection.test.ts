import { AwsProvider } from "@cdktf/provider-aws/lib/provider";
import { GoogleProvider } from "@cdktf/provider-google/lib/provider";
import { App, TerraformStack } from "cdktf";
import { connectToEks, EksCluster } from "../../../constructs/exports/aws";
import { forget } from "../../../constructs/terraform/lifecycle.construct";
import { connectToGke, GkeCluster } from "../../../constructs/exports/gcp";
import { newEksWith } from "../../support/addons";
import { gkeSettings } from "../../support/gke";

const { kind: _kind, addons: _addons, ...EKS } = newEksWith({});
const CLOUDS = {
  aws_eks_cluster: (infra, apps, deletionProtection) => {
    new AwsProvider(infra, "aws", { region: EKS.region });
    connectToEks(apps, new EksCluster(infra, "cluster", { ...EKS, name: "shop", deletionProtection }));
  },
  google_container_cluster: (infra, apps, deletionProtection) => {
    new GoogleProvider(infra, "google");
    connectToGke(apps, new GkeCluster(infra, "cluster", { ...gkeSettings(), name: "shop", deletionProtection }));
  },
};

test.each(Object.keys(CLOUDS))("in an app, a protected %s protects its stack and one that connects to it", (type) => {
  const protectedTypes = (isOn) => {
    const app = new App();
    const stacks = ["infra", "apps"].map((name) => new TerraformStack(app, name));
    CLOUDS[type](...stacks, isOn);
    for (const stack of stacks) stack.prepareStack();
    return stacks.map((stack) =>
      Object.entries<object>(stack.toTerraform().resource ?? {})
        .filter(([, named]) => Object.values(named).some(({ lifecycle }) => lifecycle?.prevent_destroy))
        .map(([name]) => name),
    );
  };
  expect(protectedTypes(true)).toEqual([expect.arrayContaining([type]), ["terraform_data"]]);
  expect(protectedTypes(false)).toEqual([[], []]);
});

test.each([true, false])("an app's own removed blocks stand beside Keelson's (written first: %s)", (isFirst) => {
  const stack = new TerraformStack(new App(), "apps");
  const steps = [
    () => stack.addOverride("removed", [{ from: "aws_s3_bucket.own", lifecycle: { destroy: false } }]),
    () => forget(stack, "helm_release.old"),
  ];
  for (const step of isFirst ? steps : steps.reverse()) step();
  expect(stack.toTerraform().removed.map(({ from }) => from)).toEqual(["helm_release.old", "aws_s3_bucket.own"]);
});
