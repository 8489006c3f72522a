import type { AnyMap } from "../../../constructs/core/maps";
import type { Finding } from "../change";
import { isSame, valuesAt } from "../../../constructs/core/differences";

/** AWS resources and data sources that no region holds. */
const GLOBAL =
  /^aws_(iam_|route53_(zone|record)|cloudfront_|organizations_|partition|caller_identity|service_principal)/;

/** Where a resource lives. The same configuration in another place is another resource. */
export interface Place {
  readonly account?: unknown;
  readonly region?: unknown;
  readonly project?: unknown;
  readonly cluster?: unknown;
}

export function placeOf(type: string, attributes: AnyMap, provider: AnyMap): Place {
  if (type.startsWith("aws_")) {
    const region = GLOBAL.test(type) ? undefined : (attributes.region ?? provider.region);
    return { account: type === "aws_partition" ? undefined : awsAccount(provider), region };
  }
  if (type.startsWith("google_")) return { project: attributes.project ?? provider.project };
  if (/^(helm|kubernetes)_/.test(type))
    return { cluster: kubernetesCluster(type.startsWith("helm") ? provider.kubernetes : provider) };
  return {};
}

function awsAccount(provider: AnyMap): unknown {
  const role = valuesAt(provider, ["assume_role", "role_arn"]).at(-1);
  const [allowed, ...others] = valuesAt(provider, ["allowed_account_ids"]);
  if (role !== undefined) return /^arn:[^:]*:iam::(\d+):/.exec(String(role))?.[1] ?? role;
  return allowed !== undefined && others.length === 0
    ? allowed
    : provider.profile && `profile ${String(provider.profile)}`;
}

function kubernetesCluster(access: unknown): unknown {
  return ["host", "config_context", "config_path"].flatMap((key) => valuesAt(access, [key]))[0];
}

const MOVES: Readonly<Record<keyof Place, string>> = {
  account: "It is made anew in another account. The old one keeps running, outside Terraform.",
  region: "It cannot move to another region. Destroy it first: the AWS provider's plan may leave it in the old one.",
  project: "It cannot move to another project, so it is made anew there.",
  cluster: "It is installed anew on another cluster, and is left behind on the old one.",
};

/** A replacement, when a resource's place changes. A place that was not stated, and is now, is taken to be the same. */
export function judgeMove(before: Place, after: Place): Finding | undefined {
  for (const path of ["account", "region", "project", "cluster"] as const) {
    const [old, fresh] = [before[path], after[path]];
    if (old === undefined || fresh === undefined || isSame(old, fresh)) continue;
    return { effect: "replace", path, before: old, after: fresh, why: MOVES[path] };
  }
  return undefined;
}
