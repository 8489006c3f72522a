// The account's quotas. What the cluster has already is part of their use, so only what it lacks is counted on top.
import { isReserved } from "../../../constructs/aws/eks/upgrade";
import { instanceType } from "../../../constructs/aws/instance-types";
import type { PreflightCall } from "../../../constructs/aws/terraform-cloud/policies";
import { groupBy, refusal } from "../../../constructs/core";
import { checkEach, shortfall, UNCHECKED, type LiveFinding, type LiveRule, type Quota } from "../checks";
import type { AwsAccount, Group, Instance } from "./account";

async function quotaOf(aws: AwsAccount, ServiceCode: string, QuotaCode: string, used: number): Promise<Quota> {
  type Answer = { Quota: { QuotaName: string; Value: number } };
  const input = { ServiceCode, QuotaCode };
  // An account may have no value of its own until it asks for one.
  const quota =
    (await aws.ask<Answer>("service-quotas get-service-quota", input)).Quota ??
    (await aws.ask<Answer>("service-quotas get-aws-default-service-quota", input)).Quota;
  if (quota?.Value === undefined)
    throw refusal(UNCHECKED, `Service Quotas has no value for ${QuotaCode}.`, "Look it up in the console.");
  const request = `request-service-quota-increase --region ${aws.spec.region} --service-code ${ServiceCode} --quota-code ${QuotaCode}`;
  return {
    name: JSON.stringify(quota.QuotaName),
    limit: quota.Value,
    used,
    fix: `Free some, or run "aws service-quotas ${request} --desired-value N".`,
  };
}

/** The quotas that count the objects of one resource type. */
const COUNTED: readonly {
  type: string;
  key: string;
  service: string;
  code: string;
  call: PreflightCall;
  list: string;
}[] = [
  { type: "aws_vpc", key: "network", service: "vpc", code: "L-F678F1CE", call: "ec2 describe-vpcs", list: "Vpcs" },
  {
    type: "aws_internet_gateway",
    key: "network",
    service: "vpc",
    code: "L-A4707A72",
    call: "ec2 describe-internet-gateways",
    list: "InternetGateways",
  },
  {
    type: "aws_eip",
    key: "network.nat",
    service: "ec2",
    code: "L-0263D0A3",
    call: "ec2 describe-addresses",
    list: "Addresses",
  },
  {
    type: "aws_eks_cluster",
    key: "kind",
    service: "eks",
    code: "L-1194D53C",
    call: "eks list-clusters",
    list: "clusters",
  },
];

interface Counted {
  readonly OwnerId?: string;
  readonly ServiceManaged?: string;
  readonly PublicIpv4Pool?: string;
}

const objectQuota: LiveRule<AwsAccount> = {
  name: "preflight/quota",
  about: "the quotas on VPCs, addresses and clusters",
  check: (aws) =>
    checkEach(COUNTED, async function* ({ type, key, service, code, call, list }) {
      const { deployment } = aws;
      const planned = deployment.planned(type).length;
      const lacking = deployment.applied(type).then(({ length }) => planned - length);
      if ((await lacking.catch(() => planned)) <= 0) return;
      // The quota does not count what another account shares, what a service manages, or addresses that the account
      // brought itself.
      const used = (await aws.find<Counted>(call, list)).filter(
        ({ OwnerId = aws.id, ServiceManaged, PublicIpv4Pool = "amazon" }) =>
          OwnerId === aws.id && !ServiceManaged && PublicIpv4Pool === "amazon",
      );
      const quota = await quotaOf(aws, service, code, used.length);
      if (quota.used + planned > quota.limit) yield* shortfall(quota, await lacking, key.split("."));
    }),
};

/** EC2's quotas on vCPUs, by the letters that start a family's name: the code for On-Demand, and the one for Spot. */
const VCPU_QUOTAS: readonly [family: RegExp, onDemand: string, spot?: string][] = [
  [/^dl\d/, "L-6E869C2A", "L-85EED4F7"],
  [/^f\d/, "L-74FC7D96", "L-88CF9481"],
  [/^(gr?|vt)\d/, "L-DB2E81BA", "L-3819A6DF"],
  [/^hpc\d/, "L-F7808C92"],
  [/^inf\d/, "L-1945791B", "L-B5D1601B"],
  [/^p\d/, "L-417A185B", "L-7212CCBC"],
  [/^trn\d/, "L-2C3B7624", "L-6B0D517C"],
  [/^u[\d-]/, "L-43DA4232"],
  [/^x\d/, "L-7295265B", "L-E3A00192"],
  [/^([acdhimrtz]|i[ms])\d/, "L-1216C47A", "L-34B43A08"],
];

function quotaCodeOf(type: string, isSpot: boolean): string | undefined {
  return VCPU_QUOTAS.find(([family]) => family.test(type))?.[isSpot ? 2 : 1];
}

function vcpusOf({ InstanceType, CpuOptions }: Instance): number {
  return instanceType(InstanceType)?.cpu ?? (CpuOptions ? CpuOptions.CoreCount * CpuOptions.ThreadsPerCore : 0);
}

/** The quotas that this many more nodes in each group would pass. A group may start the smallest of its types. */
async function* vcpuShortfalls(
  aws: AwsAccount,
  nodesFor: (group: Group) => Promise<number>,
): AsyncIterable<LiveFinding> {
  const demands = [];
  // A reservation has taken its part of the quota already, and a Capacity Block takes none.
  for (const group of aws.groups().filter((one) => !isReserved(one))) {
    const nodes = await nodesFor(group);
    if (nodes === 0) continue;
    const [smallest] = group.instanceTypes.flatMap((name) => instanceType(name) ?? []).sort((a, b) => a.cpu - b.cpu);
    const code = smallest && quotaCodeOf(smallest.name, group.spot);
    if (smallest && code) demands.push({ code, path: group.path, vcpus: nodes * smallest.cpu });
    else
      aws.deployment.skip(
        group.path,
        "the vCPU quota of a type that Keelson does not know",
        "Look it up in the console.",
      );
  }
  yield* checkEach(
    groupBy(demands, ({ code }) => code),
    async function* ([code, groups]) {
      const used = (await aws.instances())
        .filter(({ InstanceLifecycle }) => InstanceLifecycle !== "capacity-block")
        .filter((one) => quotaCodeOf(one.InstanceType, one.InstanceLifecycle === "spot") === code)
        .reduce((sum, one) => sum + vcpusOf(one), 0);
      const needed = groups.reduce((sum, { vcpus }) => sum + vcpus, 0);
      yield* shortfall(await quotaOf(aws, "ec2", code, used), needed, groups.sort((a, b) => b.vcpus - a.vcpus)[0].path);
    },
  );
}

const vcpuQuota: LiveRule<AwsAccount> = {
  name: "preflight/quota",
  about: "the quotas on vCPUs",
  check: (aws) => vcpuShortfalls(aws, (group) => aws.missingNodes(group)),
};

/**
 * An update needs a new node in each of the group's zones before it drains an old one. It asks for up to twice that, or
 * for `maxUnavailable` if that is more. From the EKS user guide's "Managed node update behavior".
 */
const roomToUpgrade: LiveRule<AwsAccount> = {
  name: "preflight/no-room-to-upgrade",
  about: "the room for an upgrade's extra nodes",
  async *check(aws) {
    if (aws.upgrade === undefined) return;
    const extra = (isMost: boolean) => async (group: Group) => {
      const [{ length: nodes }, { length: zones }] = [await aws.nodesOf(group), await aws.zonesOf(group)];
      const { maxUnavailable: most } = group;
      const unavailable = typeof most === "number" ? most : Math.ceil((parseInt(most) * nodes) / 100);
      return isMost && nodes > 0 ? Math.max(2 * zones, unavailable) : Math.min(nodes, zones);
    };
    const stopped = new Set<string>();
    for await (const finding of vcpuShortfalls(aws, extra(false))) {
      stopped.add(finding.fix);
      yield { ...finding, message: `An update starts new nodes before it drains old ones. ${finding.message}` };
    }
    for await (const finding of vcpuShortfalls(aws, extra(true))) {
      if (stopped.has(finding.fix)) continue;
      yield {
        ...finding,
        severity: "warning",
        message: `An update may start two more nodes in each zone. ${finding.message}`,
      };
    }

    for (const group of aws.groups().filter(isReserved)) {
      if ((await aws.nodesOf(group)).length === 0) continue;
      const spare = (await aws.reservations()).find((one) => one.CapacityReservationId === group.capacityReservation);
      if ((spare?.AvailableInstanceCount ?? 0) >= (await extra(true)(group))) continue;
      yield {
        severity: "warning",
        path: [...group.path, group.capacityBlock ? "capacityBlock" : "capacityReservation"],
        message:
          "The group has nodes, and its reserved capacity shows no room for the extra ones that an update starts.",
        fix: 'Scale it to zero before the step in which "keelson upgrade" moves it.',
      };
    }
  },
};

export const quotaRules = [objectQuota, vcpuQuota, roomToUpgrade];
