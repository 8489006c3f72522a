import { readFileSync } from "node:fs";
import { join } from "node:path";
import { parse } from "yaml";
import * as z from "zod";
import { nodeClassSchema } from "../../../../constructs/karpenter/node-pools/class-schema";
import { nodePoolSchema } from "../../../../constructs/karpenter/node-pools/pool-schema";
import { nodeClassObject, nodePoolObject } from "../../../../constructs/karpenter/node-pools/objects";
import { describeWithUpstream } from "../../../support/upstream";

const node = { nodeClassRef: { name: "default" }, requirements: [] };
const images = { amiSelectorTerms: [{ alias: "al2023@latest" }] };

test("a pool gets what the server demands and users leave out", () => {
  const taints = [{ key: "gpu", value: "", effect: "NoSchedule" }];
  const limits = { cpu: 1.5, memory: 2 ** 40, nodes: 10 };
  const spec = nodePoolSchema.parse({ template: { spec: { ...node, taints } }, disruption: {}, limits });
  expect(nodePoolObject("main", spec).spec).toStrictEqual({
    template: {
      spec: {
        nodeClassRef: { group: "karpenter.k8s.aws", kind: "EC2NodeClass", name: "default" },
        requirements: [],
        taints: [{ key: "gpu", effect: "NoSchedule" }],
      },
    },
    disruption: { consolidateAfter: "0s" },
    limits: { cpu: "1.5", memory: "1099511627776", nodes: 10 },
  });
});

test("a class's own values win over the defaults, and Karpenter's own tags are left out", () => {
  const defaults = {
    role: "nodes",
    subnetSelectorTerms: [{ id: "subnet-1" }],
    securityGroupSelectorTerms: [{ id: "sg-1" }],
    tags: { team: "a", tier: "b", "kubernetes.io/cluster/shop": "owned" },
  };
  const own = { ...images, instanceProfile: "mine", subnetSelectorTerms: [{ id: "subnet-2" }], tags: { team: "c" } };
  expect(nodeClassObject("default", own, defaults).spec).toStrictEqual({
    ...own,
    securityGroupSelectorTerms: [{ id: "sg-1" }],
    tags: { team: "c", tier: "b" },
  });
  expect(nodeClassObject("default", images, { role: "nodes" }).spec).toStrictEqual({ ...images, role: "nodes" });
});

/** Every field, with its choices where it has them. */
function fieldsOf(schema, path = "spec") {
  return [
    path,
    ...(schema.enum ?? []).map((choice) => `${path}=${choice}`),
    ...Object.entries(schema.properties ?? {}).flatMap(([key, field]) => fieldsOf(field, `${path}.${key}`)),
    ...(schema.items ? fieldsOf(schema.items, `${path}[]`) : []),
  ].sort();
}

describeWithUpstream("the schemas", (upstream) => {
  test.each([
    ["karpenter.sh_nodepools", nodePoolSchema],
    ["karpenter.k8s.aws_ec2nodeclasses", nodeClassSchema],
  ])("have exactly the fields and choices of %s", (name, schema) => {
    const crd = parse(readFileSync(join(upstream, "crds/karpenter-1.14.1", `${name}.yaml`), "utf8"));
    const { spec } = crd.spec.versions.find((version) => version.name === "v1").schema.openAPIV3Schema.properties;
    expect(fieldsOf(z.toJSONSchema(schema))).toEqual(fieldsOf(spec));
  });
});
