import { changesOf, changesTo, resource } from "./support";

const READ = { Effect: "Allow", Action: ["s3:Get*"], Resource: ["arn:aws:s3:::logs/*"] };
const DENY = { Effect: "Deny", Action: "s3:*", Resource: "*" };
const when = (test, value) => ({ ...READ, Condition: { [test]: { "aws:SourceVpc": value } } });
const policy = (Statement) => resource("aws_iam_role_policy", { policy: JSON.stringify({ Statement }) });
const widens = (before, after) => {
  const changes = changesOf(before, after);
  expect(changes).not.toEqual([]);
  return changes.some(({ widensIam }) => widensIam);
};

test.each([
  [true, "another action", [READ], [{ ...READ, Action: ["s3:Get*", "s3:PutObject"] }]],
  [false, "an action that a wildcard covered", [READ], [{ ...READ, Action: ["S3:GetObject"] }]],
  [true, "a wider resource", [READ], [{ ...READ, Resource: "*" }]],
  [false, "a narrower resource", [READ], [{ ...READ, Resource: "arn:aws:s3:::logs/app/*" }]],
  [true, "a dropped condition", [when("StringEquals", "a")], [READ]],
  [false, "a new condition", [READ], [when("StringEquals", "a")]],
  [true, "another value in a condition", [when("StringEquals", "a")], [when("StringEquals", ["a", "b"])]],
  [
    false,
    "another value in a negated condition",
    [when("StringNotEquals", "a")],
    [when("StringNotEquals", ["a", "b"])],
  ],
  [true, "a dropped Deny", [READ, DENY], [READ]],
  [false, "a new Deny", [READ], [READ, DENY]],
  [true, "NotAction", [READ], [{ ...READ, Action: undefined, NotAction: "s3:Get*" }]],
  [true, "another principal", [{ ...READ, Principal: { AWS: "a" } }], [{ ...READ, Principal: "*" }]],
  [
    false,
    "a statement split in two",
    [{ ...READ, Action: ["a:A", "a:B"] }],
    [
      { ...READ, Action: "a:A" },
      { ...READ, Action: "a:B" },
    ],
  ],
])("widens: %s, for %s", (expected, _, before, after) => {
  expect(widens(policy(before), policy(after))).toBe(expected);
});

test("a new attachment or Google role widens, and a removed one does not", () => {
  const attachment = resource("aws_iam_role_policy_attachment", { policy_arn: "admin" });
  expect(widens({}, attachment)).toBe(true);
  expect(widens(attachment, {})).toBe(false);
  expect(widens({}, resource("google_project_iam_member", { role: "roles/owner" }))).toBe(true);
});

test("a dropped permissions boundary widens", () => {
  const [bounded, free] = [{ permissions_boundary: "limit" }, {}].map((role) => resource("aws_iam_role", role));
  expect([widens(bounded, free), widens(free, bounded)]).toEqual([true, false]);
});

test("cluster access widens when its namespaces go, and not when they come", () => {
  const [wide, narrow] = [{ type: "cluster" }, { type: "namespace", namespaces: ["a"] }].map((access_scope) =>
    resource("aws_eks_access_policy_association", { access_scope }),
  );
  expect([widens(narrow, wide), widens(wide, narrow)]).toEqual([true, false]);
});

test("a statement for Karpenter's controller is found inside the module", () => {
  const changes = changesTo("karpenter-existing-cluster", {
    "karpenter.policyStatements": [{ actions: ["kms:Decrypt"], resources: ["*"] }],
  });
  expect(changes).toMatchObject([
    {
      address: "module.karpenter.aws_iam_role_policy.controller[0]",
      effect: "update",
      why: expect.stringContaining("allows kms:Decrypt on *"),
    },
  ]);
});
