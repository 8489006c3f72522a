import {
  isMap,
  isWaived,
  KeelsonError,
  mapAt,
  mapValues,
  parseJson,
  quote,
  refusal,
  type Problem,
} from "../../constructs/core";
import { checkFleet, unique } from "../../stacks/fleet/check";
import type { FleetInput } from "../../stacks/fleet/input";
import { formOf } from "../../stacks/fleet/intrinsics";
import { readFleet, type FleetSource } from "../../stacks/fleet/source";
import { connect, type Access } from "../live/connect";
import { Deployment, runLiveRules, unchecked, type CloudResult } from "./checks";
import { releaseTaken, upgradeRules } from "./cluster";
import { preflightEks } from "./eks";
import { preflightGke } from "./gke";

export interface PreflightOptions extends Access {
  /** Also checks an upgrade to this Kubernetes version. By default the file's, where the cluster runs an older one. */
  readonly to?: string;
  /** The kubeconfig's context. By default, the one that leads to this cluster. */
  readonly context?: string;
  /** The folder of the synthesized stacks, through which the state is read. @default "cdktf.out" */
  readonly outdir?: string;
  /** Whether `recover` runs before the apply. A taken name that it will import or refuse is then a warning. */
  readonly beforeRecover?: boolean;
}

export interface PreflightResult {
  readonly problems: readonly Problem[];
}

/** Finds in the account and the cluster what would fail the next apply. It only reads, and throws a `KeelsonError` for bad input. */
export async function preflight(
  file: string | FleetInput,
  name: string,
  options: PreflightOptions = {},
): Promise<PreflightResult> {
  const { to, outdir = "cdktf.out", beforeRecover } = options;
  if (to !== undefined && !/^1\.\d\d$/.test(to))
    throw refusal("upgrade/no-way", `${quote(to)} is not a Kubernetes version.`, 'Write one such as "1.36".');
  const source = readFleet(file);
  const { fleet, problems: mistakes } = checkFleet(withVariables(source), { only: [name] });
  if (fleet === undefined) throw new KeelsonError(mistakes);
  const cluster = fleet.clusters.find((one) => one.name === name);
  if (cluster === undefined)
    throw refusal("fleet/unknown-cluster", `${quote(name)} is a pattern.`, "Name one cluster.");
  const { spec } = cluster;
  // A destroy makes nothing.
  if (spec.retired) return { problems: [] };

  const deployment = new Deployment(fleet, cluster, { outdir, beforeRecover });
  const cloud: CloudResult =
    spec.kind === "kubernetes"
      ? { problems: [], upgrade: to }
      : await (spec.kind === "eks" ? preflightEks(deployment, spec, to) : preflightGke(deployment, spec, to));
  const problems = [...cloud.problems];

  const isShared = spec.kind === "kubernetes" || spec.existing === true;
  if (spec.kind === "kubernetes" || (cloud.version !== undefined && (isShared || cloud.upgrade))) {
    try {
      const { api, version } = await connect(cluster, fleet.names, options, options.context);
      const subject = { deployment, api, to: cloud.upgrade ?? version };
      const rules = [...(isShared ? [releaseTaken] : []), ...(cloud.upgrade ? upgradeRules : [])];
      problems.push(...(await runLiveRules(rules, subject)));
    } catch (error) {
      // On EKS and GKE this is only a warning: Terraform needs no kubeconfig, and the first apply may be what gives
      // this identity access.
      const isNeeded = spec.kind === "kubernetes" || to !== undefined;
      problems.push(...unchecked("what is in the cluster", error, isNeeded ? "error" : "warning"));
    }
  }
  const standing = [...problems, ...deployment.skipped].filter((problem) => !isWaived(problem, spec.waivers));
  return { problems: unique(cluster.locate?.(standing) ?? standing) };
}

/** Puts in the values that Terraform would take from the environment. Those of sensitive variables stay unknown. */
function withVariables(source: FleetSource): FleetSource {
  const filled = (value: unknown): unknown => {
    if (Array.isArray(value)) return value.map(filled);
    if (!isMap(value)) return value;
    if (formOf(value) !== "$variable") return mapValues(value, filled);
    const { type = "string", sensitive } = mapAt(source.data, "variables", String(value.$variable));
    const text = sensitive ? undefined : process.env[`TF_VAR_${String(value.$variable)}`];
    return (text === undefined || type === "string" ? text : parseJson(text)) ?? value;
  };
  return { ...source, data: filled(source.data) };
}
