import { isAddon } from "../../constructs/addons/installable";
import { identityOf, needsRole } from "../../constructs/addons/on-eks";
import { IRSA_ANNOTATION, serviceAccountOf } from "../../constructs/addons/plan";
import { isMap, valueAt } from "../../constructs/core/maps";
import { hasToken } from "../../constructs/core/tokens";
import { emailOf } from "../../constructs/gcp/gke/workload-identity";
import type { StackReader } from "../../constructs/terraform/read/stack";
import { unknown } from "../../constructs/terraform/read/unknown";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { resolveFleetCluster } from "../../stacks/kinds";
import { fullName } from "../live/objects";
import { isKnownText } from "./stack";

/** A service account that has an IAM role. */
export interface ExpectedAccount {
  readonly namespace: string;
  readonly name: string;
  /** With IRSA, the ARN that its annotation must hold. With Pod Identity it has no annotation. */
  readonly roleArn?: string;
  /** On GKE, the address that its annotation must hold. */
  readonly googleServiceAccount?: string;
}

interface Chart {
  readonly namespace: unknown;
  readonly values: unknown;
}

export function expectedAccounts(
  cluster: CheckedCluster,
  stack: StackReader,
  charts: readonly Chart[],
): ExpectedAccount[] {
  // The later ones know more.
  const all = [...borrowedBy(cluster), ...grantedIn(stack), ...boundIn(stack), ...charts.flatMap(annotatedBy)];
  return [...new Map(all.map((account) => [fullName(account), account])).values()];
}

/** The accounts that exist already and keep their own IRSA role, of which a stack says nothing. */
function borrowedBy(cluster: CheckedCluster): ExpectedAccount[] {
  return resolveFleetCluster(cluster)
    .resolved.installed.filter(isAddon)
    .flatMap((addon) => {
      const [
        {
          eks,
          settings,
          plan: { namespace },
        },
        name,
      ] = [addon, serviceAccountOf(addon)];
      const isBorrowed =
        eks && settings.serviceAccount.existing && needsRole(addon) && identityOf(addon, eks) === "irsa";
      return isBorrowed && name !== undefined && !hasToken([namespace, name])
        ? [{ namespace, name, roleArn: unknown() }]
        : [];
    });
}

/** The accounts that a chart's values name and annotate. */
function annotatedBy({ namespace, values }: Chart): ExpectedAccount[] {
  if (!isMap(values) || !isKnownText(namespace)) return [];
  const role = valueAt(values, ["annotations", IRSA_ANNOTATION]);
  if (typeof role === "string" && role && isKnownText(values.name) && values.create !== false)
    return [{ namespace, name: values.name, roleArn: role }];
  return Object.values(values).flatMap((part) => annotatedBy({ namespace, values: part }));
}

/** The accounts that a stack's roles trust, and those that it makes Pod Identity associations for. */
function grantedIn(stack: StackReader): ExpectedAccount[] {
  const trusted = stack.resources("aws_iam_role").flatMap((role) => {
    const policy = JSON.stringify(stack.attributes(role).assume_role_policy ?? null);
    const roleArn = String(stack.value(`\${${role.address}.arn}`));
    const subjects = [...policy.matchAll(/"system:serviceaccount:([a-z0-9-]+):([a-z0-9.-]+)"/g)];
    return subjects.map(([, namespace = "", name = ""]) => ({ namespace, name, roleArn }));
  });
  const associated = stack.resources("aws_eks_pod_identity_association").flatMap((association) => {
    const { namespace, service_account: name } = stack.attributes(association);
    return isKnownText(namespace) && isKnownText(name) ? [{ namespace, name }] : [];
  });
  return [...trusted, ...associated];
}

/** The accounts that a stack lets act as a Google service account. */
function boundIn(stack: StackReader): ExpectedAccount[] {
  const emails = new Map(
    stack.resources("google_service_account").map((account) => {
      const { account_id: id, project } = stack.attributes(account);
      return [`\${${account.address}.name}`, emailOf(String(id), String(project))];
    }),
  );
  return stack.resources("google_service_account_iam_member").flatMap((binding) => {
    const { member, service_account_id: id } = stack.attributes(binding);
    const [, namespace, name] = /\.svc\.id\.goog\[([a-z0-9-]+)\/([a-z0-9.-]+)\]$/.exec(String(member)) ?? [];
    if (namespace === undefined || name === undefined) return [];
    return [
      {
        namespace,
        name,
        googleServiceAccount: emails.get(String(binding.config.service_account_id)) ?? String(id).replace(/.*\//, ""),
      },
    ];
  });
}
