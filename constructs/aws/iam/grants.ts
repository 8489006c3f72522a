// Whether one version of a policy allows more than another.
import { isMap, isSame, listAt, mapAt, some, type AnyMap } from "../../core";

/** One action of one statement, on one resource, for one principal. A leading `!` is `NotAction` and its like. */
interface Grant {
  readonly isDeny: boolean;
  readonly action: string;
  readonly resource: string;
  readonly principal: string;
  /** Values by `OPERATOR KEY`. */
  readonly conditions: ReadonlyMap<string, readonly string[]>;
}

const POLICIES = ["policy", "assume_role_policy", "inline_policy"];

/** What the policies and the permissions boundary of a resource allow that they did not before. */
export function policyGains(
  before: AnyMap | undefined,
  after: AnyMap | undefined,
): [attribute: string, gain: string][] {
  const gains: [string, string][] = [];
  for (const attribute of POLICIES) {
    const [old, fresh] = [grantsOf(before?.[attribute]), grantsOf(after?.[attribute])];
    const allowed = uncovered(fresh, old, false);
    const undenied = uncovered(old, fresh, true);
    if (allowed.length > 0) gains.push([attribute, `allows ${describe(allowed, old)}`]);
    if (undenied.length > 0) gains.push([attribute, `no longer denies ${some(undenied.map(({ action }) => action))}`]);
  }
  if (
    before?.permissions_boundary !== undefined &&
    after &&
    !isSame(before.permissions_boundary, after.permissions_boundary)
  ) {
    gains.push([
      "permissions_boundary",
      `the permissions boundary is ${after.permissions_boundary ? "another" : "gone"}`,
    ]);
  }
  return gains;
}

function describe(grants: readonly Grant[], old: readonly Grant[]): string {
  const actions = some(grants.map(({ action }) => action.replace(/^!/, "all but ")));
  const principals = grants.map(({ principal }) => principal).filter(Boolean);
  const isLoosened = grants.every((grant) =>
    old.some((other) => !other.isDeny && covers({ ...other, conditions: new Map() }, grant)),
  );
  const scope =
    principals.length > 0
      ? `for ${some(principals, 2)}`
      : `on ${some(
          grants.map(({ resource }) => resource),
          2,
        )}`;
  return `${actions} ${scope}${isLoosened ? " under other conditions" : ""}`;
}

function uncovered(grants: readonly Grant[], others: readonly Grant[], isDeny: boolean): Grant[] {
  const alike = others.filter((other) => other.isDeny === isDeny);
  return grants.filter((grant) => grant.isDeny === isDeny && !alike.some((other) => covers(other, grant)));
}

function covers(wide: Grant, narrow: Grant): boolean {
  return (
    matches(wide.action.toLowerCase(), narrow.action.toLowerCase()) &&
    matches(wide.resource, narrow.resource) &&
    matches(wide.principal, narrow.principal) &&
    [...wide.conditions].every(([test, values]) => {
      const own = narrow.conditions.get(test);
      if (own === undefined) return false;
      if (/^\S*Not/.test(test)) return values.every((value) => own.includes(value));
      return own.every((value) =>
        values.some((other) => (/^\S*Like/.test(test) ? matches(other, value) : other === value)),
      );
    })
  );
}

function matches(pattern: string, text: string): boolean {
  if (pattern === text || pattern === "*") return true;
  if (!pattern.includes("*") || pattern.startsWith("!") || text.startsWith("!")) return false;
  const [first = "", ...parts] = pattern.split("*");
  const last = parts.pop() ?? "";
  let at = text.startsWith(first) ? first.length : -1;
  for (const part of parts) at = at < 0 || !text.includes(part, at) ? -1 : text.indexOf(part, at) + part.length;
  return at >= 0 && text.slice(at).endsWith(last);
}

/** Reads both IAM's own form and that of `aws_iam_policy_document`, which the Karpenter module takes. */
function grantsOf(policy: unknown): Grant[] {
  if (Array.isArray(policy)) return policy.flatMap(grantsOf);
  if (!isMap(policy)) return [];
  const nested = [policy.policy, policy.source_policy_documents, policy.override_policy_documents];
  const statements = [...listAt(policy, "Statement"), ...listAt(policy, "statement")].filter(isMap);
  return [...grantsOf(nested), ...statements.flatMap(grantsOfStatement)];
}

function grantsOfStatement(statement: AnyMap): Grant[] {
  const texts = (values: unknown[]): string[] =>
    values.flatMap((value) =>
      isMap(value)
        ? texts(value.identifiers ? listAt(value, "identifiers") : Object.values(value).flat())
        : [String(value)],
    );
  const part = (name: string): string[] => {
    const block = `${name.toLowerCase()}s`;
    const listed = texts([...listAt(statement, name), ...listAt(statement, block)]);
    const excepted = texts([...listAt(statement, `Not${name}`), ...listAt(statement, `not_${block}`)]);
    return excepted.length > 0 ? [`!${excepted.sort().join(" ")}`] : listed.length > 0 ? listed : [""];
  };
  const conditions = new Map([
    ...Object.keys(mapAt(statement, "Condition")).flatMap((test) =>
      Object.entries(mapAt(statement, "Condition", test)).map(
        ([key, values]) => [`${test} ${key}`, texts([values].flat())] as const,
      ),
    ),
    ...listAt(statement, "condition")
      .filter(isMap)
      .map((one) => [`${String(one.test)} ${String(one.variable)}`, texts(listAt(one, "values"))] as const),
  ]);
  const isDeny = (statement.Effect ?? statement.effect) === "Deny";
  return part("Action").flatMap((action) =>
    part("Resource").flatMap((resource) =>
      part("Principal").map((principal) => ({ isDeny, action, resource, principal, conditions })),
    ),
  );
}
