// The one thing that `bootstrap` changes in a cluster's own stacks: its roles get access entries.
import type { AccessSpec } from "../../constructs/aws/eks/access";
import { RUN_ACCESS, runRoleArn, type RunRoleOwner } from "../../constructs/aws/terraform-cloud/roles";
import { RUN_PHASES, type RunPhase } from "../../constructs/terraform/backend";
import type { EksClusterSpec } from "../eks/schema";
import type { FleetCluster } from "../fleet/cluster-kind";

/** Nothing for a cluster that is not bootstrapped, or whose account a rule asks for. */
export function runRoleOwner({ name, spec, fleet }: FleetCluster<EksClusterSpec>): RunRoleOwner | undefined {
  const cloud = fleet.backend?.cloud;
  if (cloud?.bootstrap === undefined || spec.accountId === undefined) return undefined;
  return { key: name, cloud, accountId: spec.accountId, region: spec.region };
}

/** The phases whose role the file gives no entry of its own. EKS takes one entry a principal. */
export function unlistedPhases(owner: RunRoleOwner, { deployers, access }: AccessSpec): RunPhase[] {
  const listed = [deployers, Object.values(access).map(({ principalArn }) => principalArn)].flat();
  return RUN_PHASES.filter((phase) => !listed.includes(runRoleArn(owner, phase)));
}

export function runAccess(cluster: FleetCluster<EksClusterSpec>): AccessSpec["access"] {
  const owner = runRoleOwner(cluster);
  if (owner === undefined) return {};
  return Object.fromEntries(
    unlistedPhases(owner, cluster.spec).map((phase) => [
      `terraform-cloud-${phase}`,
      { principalArn: runRoleArn(owner, phase), policy: RUN_ACCESS[phase], policyArns: [], groups: [] },
    ]),
  );
}
