import { runUnsafeSimulation } from "@cloud-copilot/iam-simulate";

/** Whether a role with this policy alone may make a request in its own account. */
export function allows(
  policy,
  { action, resource, context = {} },
  { account = "111122223333", region = "eu-west-1" } = {},
) {
  const request = {
    principal: `arn:aws:iam::${account}:role/caller`,
    action,
    resource: { resource, accountId: account },
    contextVariables: { "aws:RequestedRegion": region, ...context },
  };
  const others = { serviceControlPolicies: [], resourceControlPolicies: [] };
  return runUnsafeSimulation({ request, identityPolicies: [{ name: "role", policy }], ...others }, {}) === "Allowed";
}
