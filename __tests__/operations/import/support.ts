import { mkdirSync, mkdtempSync, rmSync, writeFileSync } from "node:fs";
import { tmpdir } from "node:os";
import { dirname, join } from "node:path";
import { parse, stringify } from "yaml";
import { problemsOf } from "../../support/check";
import { keelson } from "../../support/cli";

const folder = mkdtempSync(join(tmpdir(), "keelson import é "));
afterAll(() => rmSync(folder, { recursive: true }));

/** Writes text, an object, or a list of objects as several documents. */
export function write(name, content) {
  const file = join(folder, name);
  mkdirSync(dirname(file), { recursive: true });
  const isText = typeof content === "string" || content instanceof Uint8Array;
  writeFileSync(
    file,
    isText
      ? content
      : [content]
          .flat()
          .map((one) => stringify(one))
          .join("---\n"),
  );
  return file;
}

export async function importOf(content, ...args) {
  const result = await keelson("import", write("input.yaml", content), ...args);
  return { ...result, block: parse(result.stdout, { version: "1.1" })?.karpenter };
}

/** The errors of a printed block, pasted under an existing cluster. */
export function errorsOf(stdout, kubernetesVersion = "1.34") {
  const cluster = `kind: eks\nexisting: true\nregion: eu-west-1\nkubernetesVersion: "${kubernetesVersion}"\n${stdout}`;
  const fleet = `version: 1\nclusters:\n  blog:\n${cluster.replace(/^(?=.)/gm, "    ")}`;
  return problemsOf(fleet).filter(({ severity }) => severity === "error");
}

export function pool(name = "main", { node = {}, version = "v1", ...spec } = {}) {
  const template = { spec: { nodeClassRef: { name: "default" }, requirements: [], ...node } };
  return { apiVersion: `karpenter.sh/${version}`, kind: "NodePool", metadata: { name }, spec: { template, ...spec } };
}

export function nodeClass({ version = "v1", ...spec } = {}) {
  const images = version === "v1" ? { amiSelectorTerms: [{ alias: "al2023@latest" }] } : { amiFamily: "AL2023" };
  const selectors = { subnetSelectorTerms: [{ id: "subnet-1" }], securityGroupSelectorTerms: [{ id: "sg-1" }] };
  return {
    apiVersion: `karpenter.k8s.aws/${version}`,
    kind: "EC2NodeClass",
    metadata: { name: "default" },
    spec: { ...images, ...selectors, ...spec },
  };
}

export function helmfile(release = {}, more = {}) {
  const chart = "oci://public.ecr.aws/karpenter/karpenter";
  return { releases: [{ name: "karpenter", namespace: "karpenter", chart, version: "1.9.0", ...release }], ...more };
}
