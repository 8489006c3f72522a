// Sends generated NodePools and EC2NodeClasses to a real API server, and compares its verdict with Keelson's.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import { formatPath, isError } from "../../constructs/core/problem";
import { checkNodePools, nodeClassRules, nodePoolRules } from "../../constructs/karpenter/node-pools/rules";
import { parseAndValidate } from "../../constructs/core/rule";
import { karpenterSchema } from "../../constructs/karpenter/schema";
import { nodeClassObject, nodePoolObject } from "../../constructs/karpenter/node-pools/objects";
import { classSpecs, poolSpecs } from "../support/node-pool-generator";
import { MADE_CLUSTER } from "../support/node-pools";
import { needs, startKubernetes, upstreamPath } from "./rig";

const SEED = Number(process.env.KEELSON_SEED ?? 1);
const DEFAULTS = {
  role: "nodes",
  subnetSelectorTerms: [{ id: "subnet-1" }],
  securityGroupSelectorTerms: [{ id: "sg-1" }],
};
const CLUSTER = { name: "shop", region: "eu-west-1", kubernetesVersion: "1.32", ...MADE_CLUSTER };

/** The rules that only restate a CRD. Whatever they refuse, the server must refuse too. */
const SAME_AS_SERVER = ["invalid-budget", "static-pool", "invalid-networking"].map((name) => `karpenter/${name}`);
const STRICTER_RULES = [...nodePoolRules, ...nodeClassRules]
  .map(({ name }) => name)
  .filter((name) => !SAME_AS_SERVER.includes(name));

/** The fields whose form Keelson checks more closely than the CRD does, because Karpenter, the kubelet or EC2 would. */
const STRICTER_FIELDS = [
  /metadata\.(labels|annotations)|requirements\[\d+\]\.(key|values)|[tT]aints\[\d+\]\.(key|value)$|nodeClassRef\.name$/,
  /(expireAfter|consolidateAfter|terminationGracePeriod|duration|schedule|nodes)$|\.limits\./,
  /Selector(Terms\[\d+\])?\.(alias|id|name|ssmParameter|tags)|\.(role|instanceProfile)$/,
  /(deviceName|volumeSize|iops|throughput|snapshotID|kmsKeyID)$|kubelet\.(clusterDNS|eviction(Hard|Soft))/,
];

const isDocumented = ({ rule, path }) =>
  STRICTER_RULES.includes(rule) ||
  (rule === "schema/invalid-value" && STRICTER_FIELDS.some((field) => field.test(formatPath(path))));

const KINDS = [
  {
    specs: poolSpecs,
    url: "/apis/karpenter.sh/v1/nodepools",
    settings: (spec) => ({
      nodePools: { main: spec },
      nodeClasses: { default: { amiSelectorTerms: [{ alias: "al2023@latest" }] } },
    }),
    object: (spec) => nodePoolObject("main", spec),
  },
  {
    specs: classSpecs,
    url: "/apis/karpenter.k8s.aws/v1/ec2nodeclasses",
    settings: (spec) => ({ nodeClasses: { default: spec } }),
    object: (spec) => nodeClassObject("default", spec, DEFAULTS),
  },
];

/** The messages of the CEL rules that a new object can break. Keelson fills in the reference's group and kind. */
function celMessages(version: string) {
  const folder = upstreamPath(`crds/karpenter-${version}`);
  const messagesIn = (schema) => [
    ...(schema["x-kubernetes-validations"] ?? [])
      .filter(({ rule }) => !rule.includes("oldSelf"))
      .map(({ message }) => message),
    ...Object.values(schema)
      .filter((value) => typeof value === "object")
      .flatMap(messagesIn),
  ];
  return readdirSync(folder)
    .filter((name) => /nodepools|ec2nodeclasses/.test(name))
    .flatMap((name) =>
      messagesIn(parse(readFileSync(join(folder, name), "utf8")).spec.versions.find((one) => one.name === "v1")),
    )
    .filter((message) => !/^(group|kind) may not be empty/.test(message));
}

describe.each([
  ["1.14.1", 1200],
  ["1.0.14", 400],
])("with the CRDs of Karpenter %s", (version, count) => {
  needs({ upstream: [`crds/karpenter-${version}`] }).test(
    `Keelson and the server agree on ${2 * count} objects`,
    async () => {
      const kubernetes = await startKubernetes({ crds: [`karpenter-${version}`], controllers: false });
      const tally = { bothAccept: 0, bothRefuse: 0, onlyKeelsonRefuses: 0 };
      const unprovoked = new Set<string>(version === "1.14.1" ? celMessages(version) : []);
      const disagreements: object[] = [];

      const compare = async (kind, spec) => {
        const errors = parseAndValidate(karpenterSchema, kind.settings(spec), (parsed) =>
          checkNodePools({ ...parsed, karpenterVersion: version, cluster: CLUSTER }),
        ).problems.filter(isError);
        const { status, body } = await kubernetes.request(
          "POST",
          `${kind.url}?dryRun=All&fieldValidation=Strict`,
          kind.object(spec),
        );
        expect([201, 400, 422]).toContain(status);
        for (const message of unprovoked) if (body.message?.includes(message)) unprovoked.delete(message);
        if (status !== 201 && errors.length > 0) tally.bothRefuse++;
        else if (status !== 201) disagreements.push({ server: body.message });
        else if (errors.length === 0) tally.bothAccept++;
        else if (errors.every(isDocumented)) tally.onlyKeelsonRefuses++;
        else
          disagreements.push({
            keelson: errors.map(({ rule, path, message }) => `${rule} ${formatPath(path)}: ${message}`),
          });
      };

      const queue = KINDS.flatMap((kind) => kind.specs(count, SEED).map((spec) => () => compare(kind, spec)));
      await Promise.all(
        Array.from({ length: 4 }, async () => {
          for (let next = queue.pop(); next; next = queue.pop()) await next();
        }),
      );

      process.stdout.write(`Karpenter ${version}, seed ${SEED}: ${JSON.stringify(tally)}\n`);
      expect(disagreements.slice(0, 20)).toEqual([]);
      expect([...unprovoked]).toEqual([]);
      // A generator that drifted to all-valid or all-invalid objects would prove little.
      expect(Math.min(tally.bothAccept, tally.bothRefuse)).toBeGreaterThan(count / 10);
    },
  );
});
