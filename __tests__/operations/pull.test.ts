import { readFileSync } from "node:fs";
import { runProgram } from "../../operations/live/program";
import { pull } from "../../operations/pull";
import { scratchFile } from "../support/synth";

jest.mock("../../operations/live/program", () => ({
  ...jest.requireActual("../../operations/live/program"),
  runProgram: jest.fn(),
}));

const ECR = "111122223333.dkr.ecr.us-east-2.amazonaws.com";
const EKS = { kind: "eks", existing: true, region: "eu-west-1", kubernetesVersion: "1.36" };

/** The AWS CLI's arguments, and the logins that Helm was given. */
async function pullFromEcr(cluster, { isLoggedIn = true } = {}) {
  const seen: { aws?: string; logins?: object } = {};
  jest.mocked(runProgram).mockImplementation(async (name, args, _, { env }) => {
    if (name === "aws") seen.aws = args.join(" ");
    else
      seen.logins = env!.HELM_REGISTRY_CONFIG ? JSON.parse(readFileSync(env!.HELM_REGISTRY_CONFIG, "utf8")).auths : {};
    return { ok: name === "aws" && isLoggedIn, status: 1, stdout: "token\n", stderr: "" };
  });
  const releases = { web: { chart: `oci://${ECR}/charts/web`, version: "1.0.0" } };
  await pull(scratchFile(JSON.stringify({ version: 1, clusters: { shop: { ...cluster, releases } } })));
  return seen;
}

test.each([
  ["no entry", {}],
  ["an empty entry", { registries: { [ECR]: {} } }],
])("on EKS, pull logs in to ECR with %s under registries", async (_, settings) => {
  expect(await pullFromEcr({ ...EKS, ...settings })).toEqual({
    aws: "ecr get-login-password --region=us-east-2",
    logins: { [ECR]: { auth: Buffer.from("AWS:token").toString("base64") } },
  });
});

test("without AWS credentials, or off EKS, Helm keeps its own logins", async () => {
  expect((await pullFromEcr(EKS, { isLoggedIn: false })).logins).toEqual({});
  expect(await pullFromEcr({ kind: "kubernetes" })).toEqual({ logins: {} });
});
