import { stringify } from "yaml";
import { ARN, cluster, group, migrated, nodeClass, nodePool, release, resource, role } from "./states";

const ADDRESS = "module.auth.kubernetes_config_map_v1_data.aws_auth";
const metadata = { name: "aws-auth", namespace: "kube-system" };
const NODE = { username: "system:node:{{EC2PrivateDNSName}}", groups: ["system:bootstrappers", "system:nodes"] };
const ADMIN = { username: "admin", groups: ["system:masters"] };
const mapped = (name: string, mapping: object) => ({ rolearn: `${ARN}:role/${name}`, ...mapping });
const inMode = (authentication_mode: string, more = {}) =>
  cluster({ access_config: [{ authentication_mode, ...more }] });

const awsAuth = (mapRoles: object[], more = {}, address = ADDRESS, instance = {}) =>
  resource(address, { metadata: [metadata], data: { mapRoles: stringify(mapRoles), ...more } }, instance);

function withRoles(roles: object[], ...more: object[]) {
  const result = migrated([inMode("CONFIG_MAP"), group("system"), awsAuth(roles), ...more]);
  return { ...result, access: result.shop.access, said: result.notes.join("\n") };
}

test("roles and users get entries beside a ConfigMap that is forgotten, and never destroyed", () => {
  const mapUsers = stringify([{ userarn: `${ARN}:user/ops/ana`, username: "ana", groups: ["readers"] }]);
  const { shop, removed, stays, unmanaged, notes } = migrated([
    inMode("CONFIG_MAP"),
    group("system"),
    awsAuth([mapped("nodes", NODE), mapped("Admin", ADMIN)], { mapUsers, mapAccounts: '- "444455556666"\n' }),
  ]);
  expect(shop.authenticationMode).toBe("API_AND_CONFIG_MAP");
  expect(shop.access).toEqual({
    Admin: { principalArn: `${ARN}:role/Admin`, policy: "cluster-admin", username: "admin" },
    ana: { principalArn: `${ARN}:user/ops/ana`, groups: ["readers"], username: "ana" },
  });
  expect(removed).toMatch(/from = module\.auth\s+lifecycle {\s+destroy = false/);
  expect([stays, unmanaged]).toEqual([[], []]);
  expect(notes.join()).toMatch(/mapAccounts stays in aws-auth.*444455556666/);
});

test.each([
  awsAuth([mapped("Admin", ADMIN)], {}, "kubernetes_config_map.auth"),
  resource("kubectl_manifest.auth", {
    yaml_body: stringify({ kind: "ConfigMap", metadata, data: { mapRoles: stringify([mapped("Admin", ADMIN)]) } }),
  }),
])("a plain $type is read too", (map) => {
  const { shop, removed } = migrated([inMode("CONFIG_MAP"), group("system"), map]);
  expect(Object.keys(shop.access)).toEqual(["Admin"]);
  expect(removed).toContain(`from = ${map.type}.auth`);
});

test("a cluster that no longer reads the ConfigMap lets nobody in anew", () => {
  const { shop } = migrated([inMode("API"), group("system"), awsAuth([mapped("Admin", ADMIN)])]);
  expect([shop.access, shop.authenticationMode]).toEqual([undefined, undefined]);
});

test.each([
  ["Ops", { groups: ["system:monitoring", "ops"] }, 'cannot join "system:monitoring"'],
  ["Ops", { username: "system:ops", groups: ["ops"] }, "user name system:ops"],
  ["Ops", { username: "{{SessionName}}", groups: ["ops"] }, "user name {{SessionName}}"],
  ["Ops", { username: "ops:{{AccountID}}", groups: ["ops"] }, "user name ops:{{AccountID}}"],
  ["team/Ops", ADMIN, "would let it in anew"],
  ["AWSServiceRoleForAmazonEMRContainers", { username: "emr-containers" }, "service-linked"],
  ["OtherNodes", NODE, "add one of type EC2_LINUX"],
  ["Fargate", { groups: [...NODE.groups, "system:node-proxier"] }, "Fargate profile"],
])("%s with %j stays in the ConfigMap", (name, mapping, why) => {
  const { access, said } = withRoles([mapped(name, mapping)]);
  expect(access).toBeUndefined();
  expect(said).toContain(why);
});

test("a mapping gives no more than the authenticator reads from it", () => {
  const mapUsers = stringify([mapped("Misplaced", ADMIN), { userarn: `${ARN}:role/Dev`, ...ADMIN }]);
  const roles = [
    { userarn: `${ARN}:user/ana`, ...ADMIN },
    mapped("Text", { username: "text", groups: "system:masters" }),
    mapped("Dev", ADMIN),
    mapped("dev", { groups: ["dev"] }),
  ];
  const state = [inMode("CONFIG_MAP"), group("system"), role("aws_iam_role.dev", "Dev"), awsAuth(roles, { mapUsers })];
  const { shop, notes } = migrated(state);
  expect(shop.access).toEqual({
    Text: { principalArn: `${ARN}:role/Text`, username: "text" },
    Dev: { principalArn: { $terraform: "aws_iam_role.dev.arn" }, groups: ["dev"] },
  });
  expect(notes.join()).toContain("is ignored and gets no entry");
});

test("nodes that an entry would rename, or that are of another account, keep their mapping", () => {
  const { access, said } = withRoles(
    [
      mapped("Linux", { ...NODE, username: "system:node:{{SessionName}}" }),
      { rolearn: "arn:aws:iam::444455556666:role/Linux", ...NODE },
    ],
    resource("aws_iam_instance_profile.linux", { name: "Linux", role: "Linux" }),
  );
  expect(access).toBeUndefined();
  expect(said).toMatch(/go by another[^]*the cluster's account/);
});

test("a session's name stays in a user name that EKS takes, and an administrator does without one that it refuses", () => {
  const { access, said } = withRoles([
    mapped("Dev", { username: "overridden" }),
    mapped("Dev", { username: "dev:{{SessionName}}", groups: ["system:authenticated", "dev"] }),
    mapped("Admin", { username: "{{SessionName}}", groups: ["system:masters", "system:monitoring"] }),
  ]);
  expect(access).toEqual({
    Dev: { principalArn: `${ARN}:role/Dev`, username: "dev:{{SessionName}}", groups: ["dev"] },
    Admin: { principalArn: `${ARN}:role/Admin`, policy: "cluster-admin" },
  });
  expect(said).toContain("EKS refuses the user name {{SessionName}}");
});

test("a role gets its path from the state, and one of Identity Center from a look-up", () => {
  const sso = "AWSReservedSSO_Admin_0123456789abcdef";
  const subnet = resource("aws_subnet.a", { id: "subnet-0a", vpc_id: "vpc-0a" });
  const known = role("data.aws_iam_role.ops", "Ops", { arn: `${ARN}:role/team/Ops` });
  const { access, shop } = withRoles([mapped("Ops", ADMIN), mapped(sso, ADMIN)], known, subnet);
  expect(shop.network.subnetIds).toContainEqual({ $terraform: "aws_subnet.a.id" });
  const key = sso.replaceAll("_", "-");
  expect(access.Ops.principalArn).toBe(`${ARN}:role/team/Ops`);
  expect(access[key].principalArn).toEqual({ $terraform: `data.aws_iam_role.${key}.arn` });
  expect(shop.terraform.infra.data.aws_iam_role).toEqual({ [key]: { name: sso } });
});

test("self-managed nodes get an entry of their type, and Karpenter's get theirs from Karpenter", () => {
  const { access, shop } = withRoles(
    [
      mapped("Linux", NODE),
      mapped("Windows", { ...NODE, groups: [...NODE.groups, "eks:kube-proxy-windows"] }),
      mapped("KarpenterNode", NODE),
    ],
    ...["Linux", "Windows"].map((name) => resource(`aws_iam_instance_profile.${name}`, { name, role: name })),
    release("karpenter", {}),
    nodeClass(),
    nodePool(),
  );
  expect(access).toEqual({
    Linux: { principalArn: `${ARN}:role/Linux`, type: "EC2_LINUX" },
    Windows: { principalArn: `${ARN}:role/Windows`, type: "EC2_WINDOWS" },
  });
  expect(shop.karpenter).not.toHaveProperty("createAccessEntry");
});

describe("the deployer", () => {
  const caller = resource("data.aws_caller_identity.me", { arn: "arn:aws:sts::111122223333:assumed-role/Ci/run" });

  test("keeps its mapping where EKS may give it the creator's entry", () => {
    const { access, said, shop } = withRoles([mapped("Ci", ADMIN)], caller);
    expect([access, shop.callerIsAdmin, shop.authenticationMode]).toEqual([undefined, false, "API_AND_CONFIG_MAP"]);
    expect(said).toContain("role/Ci stays in aws-auth");
  });

  test.each([true, false])("is told when it may have no way in (the creator is an administrator: %s)", (isAdmin) => {
    const { notes } = migrated([
      inMode("API", { bootstrap_cluster_creator_admin_permissions: isAdmin }),
      group("system"),
    ]);
    expect(notes.join().includes("set callerIsAdmin to true")).toBe(!isAdmin);
  });

  test("gets an entry where the creator got none, unless it has one", () => {
    const state = [
      inMode("API_AND_CONFIG_MAP", { bootstrap_cluster_creator_admin_permissions: false }),
      group("system"),
      caller,
      awsAuth([mapped("Ci", ADMIN)]),
    ];
    expect(migrated(state).shop.access.Ci.policy).toBe("cluster-admin");
    const principal_arn = `${ARN}:role/deploy/Ci`;
    const entry = resource("aws_eks_access_entry.ci", { cluster_name: "shop", principal_arn });
    expect(migrated([...state, entry]).shop.access).toEqual({ Ci: { principalArn: principal_arn } });
  });
});

test("mappings that the state marks as sensitive reach no file", () => {
  const marked = { sensitive_attributes: [[{ type: "get_attr", value: "data" }]] };
  const map = awsAuth([mapped("Hidden", ADMIN)], {}, ADDRESS, marked);
  const { everything } = migrated([inMode("CONFIG_MAP"), group("system"), map]);
  expect(everything).not.toContain("Hidden");
  expect(everything).toContain("mapRoles of aws-auth is sensitive");
});
