import { join } from "node:path";
import { HelmProvider } from "@cdktf/provider-helm/lib/provider";
import { App, LocalBackend, TerraformLocal, TerraformOutput, TerraformStack, TerraformVariable, Token } from "cdktf";
import { Manifests } from "../../constructs/exports/kubernetes";
import { encode, plainText } from "../../constructs/terraform/text.construct";
import { awkwardTexts } from "../support/awkward-text";
import { startKubernetes, tempFolder, Terraform } from "./rig";

function terraformFor(build) {
  const app = new App({ outdir: tempFolder("text"), stackTraces: false });
  const stack = new TerraformStack(app, "text");
  new LocalBackend(stack, { path: "terraform.tfstate" });
  build(stack);
  app.synth();
  return new Terraform(join(app.outdir, "stacks/text"));
}

test("awkward text comes out of Terraform as it went in: alone, as a key, and around tokens", async () => {
  const texts = awkwardTexts(1500);
  const keys = Object.fromEntries(texts.map((text, index) => [text, index]));
  let spelledToken = "";
  const terraform = terraformFor((stack) => {
    const word = new TerraformVariable(stack, "word", { default: "W" }).stringValue;
    const count = new TerraformVariable(stack, "amount", { default: 7 }).numberValue;
    const list = new TerraformVariable(stack, "list", { default: ["a", "b"] }).listValue;
    const map = new TerraformVariable(stack, "map", { default: { a: "1" } });
    spelledToken = `${word} ${count}`;
    const value = {
      alone: texts,
      keys,
      around: texts.map((text, index) => `${text}${word}${texts.at(-index)}${word}${text}`),
      besideNumber: `\${x} $${count} %`,
      list,
      spread: { ...Token.asStringMap(map.value), 'b"${': `\${x}\\\n${word}`, c: [1, { d: null }] },
      spelledToken: plainText(spelledToken),
    };
    // Through JSON, because an output's own handling of keys is not under test.
    const local = new TerraformLocal(stack, "value", encode(value));
    new TerraformOutput(stack, "result", { value: `\${jsonencode(local.${local.friendlyUniqueId})}` });
  });
  await terraform.apply();

  expect(JSON.parse((await terraform.outputs()).result as string)).toEqual({
    alone: texts,
    keys,
    around: texts.map((text, index) => `${text}W${texts.at(-index)}W${text}`),
    besideNumber: "${x} $7 %",
    list: ["a", "b"],
    spread: { a: "1", 'b"${': "${x}\\\nW", c: [1, { d: null }] },
    spelledToken,
  });
});

test("the cluster holds the same text after Terraform and Helm, and the second plan is empty", async () => {
  const cluster = await startKubernetes({ controllers: false });
  const data = Object.fromEntries(awkwardTexts(600, { fragile: true }).map((text, index) => [`key-${index}`, text]));
  const terraform = terraformFor((stack) => {
    new HelmProvider(stack, "helm", { kubernetes: { configPath: cluster.kubeconfig } });
    new Manifests(stack, "texts", {
      objects: [{ apiVersion: "v1", kind: "ConfigMap", metadata: { name: "texts" }, data }],
    });
  });
  await terraform.apply();

  expect((await cluster.get("configmap", "texts")).data).toEqual(data);
  expect(await terraform.drift()).toBe("");
});
