import { chosenAddons } from "../../constructs/addons";
import { identityOf, needsRole } from "../../constructs/addons/on-eks";
import { contextOf, IRSA_ANNOTATION, serviceAccountOf } from "../../constructs/addons/plan";
import { isMap, valueAt } from "../../constructs/core/maps";
import { hasToken } from "../../constructs/core/tokens";
import { factsOf } from "../../constructs/aws/eks/facts";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { fullName } from "../live/objects";
import { Encoded, endingIn, type Stack } from "./stack";
import { concat, Unknown, type Text } from "./template";

/** A service account that has an IAM role. */
export interface ExpectedAccount {
  readonly namespace: string;
  readonly name: string;
  /** With IRSA, the ARN that its annotation must hold. With Pod Identity it has no annotation. */
  readonly roleArn?: Text;
}

interface Chart {
  readonly namespace: unknown;
  readonly values: unknown;
}

export function expectedAccounts(cluster: CheckedCluster, stack: Stack, charts: readonly Chart[]): ExpectedAccount[] {
  // The later ones know more.
  const all = [...borrowedBy(cluster), ...grantedIn(stack), ...charts.flatMap(annotatedBy)];
  return [...new Map(all.map((account) => [fullName(account), account])).values()];
}

/** The accounts that exist already and keep their own IRSA role, of which a stack says nothing. */
function borrowedBy({ name: clusterName, spec }: CheckedCluster): ExpectedAccount[] {
  if (spec.kind !== "eks") return [];
  const site = { facts: factsOf({ ...spec, name: clusterName }), identity: spec.identity };
  return chosenAddons(spec.addons, "eks").flatMap((addon) => {
    const [{ namespace }, name] = [contextOf(addon, { platform: "eks" }), serviceAccountOf(addon)];
    const isBorrowed = addon.settings.serviceAccount.existing && needsRole(addon) && identityOf(addon, site) === "irsa";
    return isBorrowed && name !== undefined && !hasToken([namespace, name])
      ? [{ namespace, name, roleArn: new Unknown() }]
      : [];
  });
}

/** The accounts that a chart's values name and annotate. */
function annotatedBy({ namespace, values }: Chart): ExpectedAccount[] {
  if (!isMap(values) || typeof namespace !== "string") return [];
  const role = valueAt(values, ["annotations", IRSA_ANNOTATION]);
  if (role && typeof values.name === "string" && values.create !== false)
    return [{ namespace, name: values.name, roleArn: concat(role) }];
  return Object.values(values).flatMap((part) => annotatedBy({ namespace, values: part }));
}

/** The accounts that a stack's roles trust, and those that it makes Pod Identity associations for. */
function grantedIn(stack: Stack): ExpectedAccount[] {
  const modules = stack.blocks("module");
  const trusted = [
    ...stack
      .blocks("aws_iam_role")
      .flatMap(([name, role]) => trustedBy([role.assume_role_policy], stack.nameOf("aws_iam_role", name))),
    ...modules.flatMap(([name, module]) =>
      trustedBy([module.iam_role_override_assume_policy_documents].flat(), stack.moduleRoleName(name, "iam_role")),
    ),
  ];
  const associated = [
    ...stack.blocks("aws_eks_pod_identity_association"),
    ...modules.filter(([, module]) => module.create_pod_identity_association === true),
  ].flatMap(([, { namespace, service_account: name }]) =>
    typeof namespace === "string" && typeof name === "string" ? [{ namespace, name }] : [],
  );
  return [...trusted, ...associated];
}

function trustedBy(policies: readonly unknown[], roleName: Text): ExpectedAccount[] {
  const accounts: ExpectedAccount[] = [];
  for (const policy of policies.filter((one) => one instanceof Encoded)) {
    for (const [, namespace = "", name = ""] of policy.source.matchAll(
      /"system:serviceaccount:([a-z0-9-]+):([a-z0-9.-]+)"/g,
    )) {
      accounts.push({ namespace, name, roleArn: endingIn(roleName) });
    }
  }
  return accounts;
}
