import { createServer, type IncomingMessage, request as forward } from "node:http";
import { buffer } from "node:stream/consumers";
import { decodeFirstSync, encode } from "cbor";
import { callAws, type Caller, element, principalOf } from "./aws-call";
import { modelOf, violationsOf, withDates } from "./aws-model";
import { EksFront } from "./eks-front";
import { failure, type Reply } from "./eks-objects";
import type { Kubernetes } from "./kubernetes";
import { install, program } from "./programs";
import { freePort, listen, startServer } from "./resources";
import { offlineEnv, run } from "./run";

/** The account that moto gives to credentials that it did not issue. */
export const ACCOUNT = "123456789012";

/** One call to AWS, as the front saw it. */
export interface Call {
  service: string;
  /** `CreateQueue`, or for a REST API `DELETE /clusters/shop`. */
  action: string;
  body: string;
  /** Why AWS's model refuses it. Such a call does not reach moto. */
  violations: string[];
  region: string;
  /** Tells callers apart: each `envAs` has its own. */
  accessKey: string;
}

/** moto, behind a front that holds each call to AWS's model, and supplies what moto lacks of EKS. */
export class Aws {
  readonly env: Record<string, string>;
  /** Sees each answer after AWS has acted, and may hold it back or change it. */
  onAnswer: (call: Call, reply: Reply) => Reply | Promise<Reply> = (_, reply) => reply;

  constructor(
    readonly endpoint: string,
    private readonly eks: EksFront,
    readonly calls: Call[],
    keys: Record<string, string> = {},
  ) {
    this.env = { AWS_ENDPOINT_URL: endpoint, ...keys };
  }

  /**
   * Makes `kubernetes` the API server of the EKS cluster of this name, whether that exists yet or not.
   * It then lets in the EKS tokens of that cluster's administrators only.
   */
  attach(name: string, kubernetes: Kubernetes) {
    this.eks.apiServers.set(name, kubernetes);
    kubernetes.admitsEksToken = async (token) => this.eks.isAdministrator(name, await this.signerOf(token));
  }

  /** Also lets in those with `AmazonEKSAdminViewPolicy`, to read only. */
  async admitViewers(name: string, kubernetes: Kubernetes) {
    await kubernetes.admitViewers(async (token) =>
      this.eks.holdersOf(name, "AmazonEKSAdminViewPolicy").includes(await this.signerOf(token)),
    );
  }

  private signerOf(eksToken: string) {
    const signed = new URL(Buffer.from(eksToken.replace("k8s-aws-v1.", ""), "base64url").toString());
    const [accessKey = "", , region = ""] = signed.searchParams.get("X-Amz-Credential")!.split("/");
    return principalOf({ endpoint: this.endpoint, region, accessKey });
  }

  /** The add-ons, access entries and associations that exist. */
  eksObjects() {
    return this.eks.keys();
  }

  /** The AWS CLI's answer, parsed: `aws.cli("eu-west-1", "sqs", "list-queues")`. */
  async cli(region: string, ...args: string[]) {
    const { stdout } = await run("aws", [...args, "--region", region, "--output", "json"], { env: this.env });
    return JSON.parse(stdout || "{}");
  }

  /** One raw call, far cheaper than the CLI. `action` is a JSON API's target, a query API's action, or `GET /path`. */
  call(region: string, service: string, action: string, input?: object) {
    const accessKey = this.env.AWS_ACCESS_KEY_ID ?? "testing";
    return callAws({ endpoint: this.endpoint, region, accessKey }, service, action, input);
  }

  /** The environment of someone who has taken on a role. moto lets anyone take any role, in any account. */
  async envAs(RoleArn: string) {
    const answer = await this.call("us-east-1", "sts", "AssumeRole", { RoleArn, RoleSessionName: "test" });
    return {
      ...this.env,
      AWS_ACCESS_KEY_ID: element("AccessKeyId", answer),
      AWS_SESSION_TOKEN: element("SessionToken", answer),
    };
  }

  /** The same AWS, as seen from a role and its account. */
  async as(roleArn: string) {
    return new Aws(this.endpoint, this.eks, this.calls, await this.envAs(roleArn));
  }

  /** An EKS cluster that someone else made, with its OIDC provider and the Pod Identity agent, for `existing: true`. */
  async createCluster(name: string, region: string, kubernetes: Kubernetes, overrides: object = {}) {
    this.attach(name, kubernetes);
    const vpcId = element("vpcId", await this.call(region, "ec2", "CreateVpc", { CidrBlock: "10.99.0.0/16" }));
    const subnetIds: string[] = [];
    for (const CidrBlock of ["10.99.0.0/20", "10.99.16.0/20"])
      subnetIds.push(element("subnetId", await this.call(region, "ec2", "CreateSubnet", { VpcId: vpcId, CidrBlock })));
    const { cluster } = await this.call(region, "eks", "POST /clusters", {
      name,
      version: "1.34",
      roleArn: `arn:aws:iam::${ACCOUNT}:role/${name}`,
      resourcesVpcConfig: { subnetIds },
      accessConfig: { authenticationMode: "API" },
      ...overrides,
    });
    const provider = { Url: cluster.identity.oidc.issuer, "ClientIDList.member.1": "sts.amazonaws.com" };
    await this.call(region, "iam", "CreateOpenIDConnectProvider", provider);
    await this.call(region, "eks", `POST /clusters/${name}/addons`, { addonName: "eks-pod-identity-agent" });
    return cluster;
  }
}

export async function startAws() {
  await install("moto_server", "aws");
  const port = await freePort();
  await startServer(
    [program("moto_server"), "--host", "127.0.0.1", "--port", String(port)],
    { ...(await offlineEnv()), MOTO_IAM_LOAD_MANAGED_POLICIES: "true", MOTO_EC2_LOAD_DEFAULT_AMIS: "false" },
    async () => (await fetch(`http://127.0.0.1:${port}/moto-api/`)).ok,
  );

  // moto imports a service at its first call, so keep the first calls of the largest apart from a test's loops.
  const moto = { endpoint: `http://127.0.0.1:${port}`, region: "us-east-1", accessKey: "testing" };
  await callAws(moto, "iam", "ListRoles");
  await callAws(moto, "ec2", "DescribeVpcs");
  const eks = new EksFront();
  const calls: Call[] = [];
  async function answer(request: IncomingMessage): Promise<Reply> {
    const [, action] = /^\/service\/\w+\/operation\/(\w+)$/.exec(request.url!) ?? [];
    const content = await buffer(request);
    return action ? answerInCbor(request, action, content) : answerPlain(request, content);
  }

  /** The provider speaks CBOR to CloudWatch, and moto does not. */
  async function answerInCbor({ headers: { authorization } }: IncomingMessage, action: string, content: Buffer) {
    const target = `${modelOf("monitoring").metadata.targetPrefix}.${action}`;
    const headers = { authorization, "x-amz-target": target, "content-type": "application/x-amz-json-1.0" };
    const json = JSON.stringify(content.length > 0 ? decodeFirstSync(content) : {});
    const { status, body } = await answerPlain({ method: "POST", url: "/", headers }, Buffer.from(json));
    return {
      status,
      headers: { "smithy-protocol": "rpc-v2-cbor", "content-type": "application/cbor" },
      body: encode(withDates("monitoring", action, JSON.parse(body.toString() || "{}"))),
    };
  }

  async function answerPlain(
    request: Pick<IncomingMessage, "method" | "url" | "headers">,
    content: Buffer,
  ): Promise<Reply> {
    const { method = "", url = "", headers } = request;
    const body = content.toString();
    const [, accessKey = "", region = "", service = ""] =
      /Credential=([^/]+)\/\d+\/([^/]+)\/([^/]+)/.exec(headers.authorization ?? "") ?? [];
    const target = headers["x-amz-target"]?.toString().split(".").pop();
    const action = target ?? /(?:^|&)Action=(\w+)/.exec(body)?.[1] ?? `${method} ${url}`;
    // S3 holds only state and the tests' own buckets, and speaks a protocol of its own.
    const violations = service === "s3" ? [] : violationsOf({ service, action, body });
    const call = { service, action, body, violations, region, accessKey };
    calls.push(call);
    if (violations.length > 0) return refusal(call, "ValidationException", violations.join("; "));

    const askMoto = async () => {
      const response = await new Promise<IncomingMessage>((resolve, reject) =>
        forward({ host: "127.0.0.1", port, method, path: url, headers, agent: false }, resolve)
          .on("error", reject)
          .end(content),
      );
      return { status: response.statusCode!, headers: response.headers, body: await buffer(response) };
    };
    const caller = { endpoint: `http://127.0.0.1:${port}`, region, accessKey };
    if (await holdsEndpoint(caller, call)) return refusal(call, "DependencyViolation", "It holds a VPC endpoint.");
    const association = call.action === "DescribeSubnets" ? /subnet-cidr-assoc-\w+/.exec(body)?.[0] : undefined;
    if (association) return aws.onAnswer(call, repaired(call, await subnetWith(caller, association)));
    const reply = await (service === "eks" ? eks.answer({ caller, method, url, body }, askMoto) : askMoto());
    return aws.onAnswer(call, repaired(call, reply));
  }

  const front = createServer({ keepAliveTimeout: 600_000 }, (request, response) =>
    answer(request).then(
      ({ status, headers, body }) => response.writeHead(status, headers).end(body),
      (error) => response.writeHead(400).end(JSON.stringify({ message: `The front for moto failed: ${error.stack}` })),
    ),
  );
  const aws = new Aws(`http://127.0.0.1:${await listen(front)}`, eks, calls);
  return aws;
}

/** EC2 deletes no subnet or VPC that holds an endpoint. moto does. */
async function holdsEndpoint(caller: Caller, { action, body }: Call) {
  const id = new URLSearchParams(body).get({ DeleteSubnet: "SubnetId", DeleteVpc: "VpcId" }[action] ?? "");
  const available = { "Filter.1.Name": "vpc-endpoint-state", "Filter.1.Value.1": "available" };
  return id && (await callAws(caller, "ec2", "DescribeVpcEndpoints", available)).includes(`>${id}<`);
}

function refusal({ service, action, body }: Call, code: string, message: string): Reply {
  if (action.includes(" ") || body.startsWith("{")) return failure(400, code, message);
  const text = message.replaceAll("&", "&amp;").replaceAll("<", "&lt;");
  const error = `<Error><Code>${code}</Code><Message>${text}</Message></Error>`;
  const xml =
    service === "ec2" ? `<Response><Errors>${error}</Errors></Response>` : `<ErrorResponse>${error}</ErrorResponse>`;
  return { status: 400, headers: { "content-type": "text/xml" }, body: xml };
}

/** moto cannot filter subnets by the ID of an IPv6 association, which is how the provider waits for one. */
async function subnetWith(caller: Caller, association: string): Promise<Reply> {
  const all: string = await callAws(caller, "ec2", "DescribeSubnets");
  const id = element("subnetId", all.slice(all.indexOf(association)));
  return { status: 200, headers: {}, body: await callAws(caller, "ec2", "DescribeSubnets", { "SubnetId.1": id }) };
}

/** By action, what to replace in moto's answer. */
const EC2_REPAIRS: Record<string, [RegExp, string]> = {
  // moto copies a launch template's own tags into the tags that it gives to instances.
  DescribeLaunchTemplateVersions: [
    /<item>\s*<resourceType>launch-template<\/resourceType>\s*<tagSet>.*?<\/tagSet>\s*<\/item>/gs,
    "",
  ],
  // moto prints the state of an IPv6 association as a Python dictionary.
  DescribeSubnets: [/\{'State': '(\w+)'\}/g, "$1"],
  // moto leaves out two settings that every group has. These are their defaults, by the API reference.
  DescribeAutoScalingGroups: [
    /<AutoScalingGroupARN>/g,
    "<AvailabilityZoneDistribution><CapacityDistributionStrategy>balanced-best-effort</CapacityDistributionStrategy>" +
      "</AvailabilityZoneDistribution><CapacityReservationSpecification><CapacityReservationPreference>default" +
      "</CapacityReservationPreference></CapacityReservationSpecification>$&",
  ],
  // Without a gateway's mode, the provider reads neither its subnet nor its address.
  DescribeNatGateways: [/<natGatewayId>/g, "<availabilityMode>zonal</availabilityMode>$&"],
};

function repaired({ action }: Call, reply: Reply): Reply {
  const repair = EC2_REPAIRS[action];
  if (!repair) return reply;
  return { ...reply, headers: { "content-type": "text/xml" }, body: reply.body.toString().replace(...repair) };
}
