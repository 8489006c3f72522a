// The list of checks, and those of the platform, the releases and the service accounts.
import { POOL_NAME_LABEL, poolStem } from "../../constructs/gcp/gke/node-pool";
import { IRSA_ANNOTATION } from "../../constructs/addons/plan";
import { compareVersions, count, known, maskText, some } from "../../constructs/core";
import { ACCOUNT_ANNOTATION } from "../../constructs/gcp/gke/workload-identity";
import { admits } from "../../constructs/terraform/read/unknown";
import type { LiveRelease } from "../live/helm";
import { field, namespacedName, titleOf, TYPES, type LiveObject } from "../live/objects";
import { drift, runsChart } from "./drift";
import type { ExpectedRelease } from "./expected";
import {
  each,
  failed,
  findingFor,
  ok,
  RESTORE,
  unlessRefused,
  type Check,
  type CheckVerdict,
  type VerifyFinding,
  type VerifyTarget,
} from "./finding";
import { objects, strayPoolsAndClasses } from "./objects";
import type { DriftRepair } from "./repair";
import { withEllipses } from "./stack";
import { controllers, operators, queue } from "./workloads";

const serverVersion: Check = async ({ cluster, version }) => {
  const minorOf = (text?: string): string | undefined => /\d+\.\d+/.exec(text ?? "")?.[0];
  const wanted = minorOf(known(field<string>(cluster.spec, "kubernetesVersion")));
  if (wanted === undefined) return [];
  // A control plane cannot be downgraded, so the fix is to update the file.
  const isAhead = compareVersions(minorOf(version) ?? wanted, wanted) > 0;
  const fix = isAhead || field(cluster.spec, "existing") ? `Write kubernetesVersion: "${minorOf(version)}".` : RESTORE;
  const verdict: CheckVerdict =
    wanted === minorOf(version)
      ? ok(version)
      : { status: "warning", message: `It runs ${version}, and the file has ${wanted}.`, fix };
  return [{ check: "version", subject: "Kubernetes", ...verdict }];
};

export const gkePools: Check = async ({ api, expected: { gkePools: pools, otherGkePools } }) => {
  if (pools.length === 0) return [];
  return unlessRefused("gke-pool", "all nodes", async () => {
    const nodes = await api.list(TYPES.node, { labelSelector: POOL_NAME_LABEL });
    const labels = nodes.map(({ metadata }) => poolStem(metadata.labels?.[POOL_NAME_LABEL] ?? ""));
    const named = new Map(pools.map((pool) => [poolStem(String(pool.name)), pool]));
    const strays = labels.filter((label) => otherGkePools === undefined || !label.startsWith(otherGkePools));
    return [...new Set([...named.keys(), ...strays])].map((subject) => {
      const size = labels.filter((label) => label === subject).length;
      return { check: "gke-pool", subject, ...judgePool(named.get(subject), size) };
    });
  });
};

function judgePool(pool: unknown, size: number): CheckVerdict {
  if (pool === undefined) {
    return failed(`It has ${count(size, "node")}, and the file does not name it.`, "Add it to the file, or delete it.");
  }
  const needsNodes = ["node_count", "autoscaling.total_min_node_count", "autoscaling.min_node_count"].some(
    (setting) => Number(field(pool, setting)) > 0,
  );
  if (size === 0 && needsNodes) return failed("It has no nodes.", "Apply the file, or look at the pool in GKE.");
  return ok(count(size, "node"));
}

export const releases: Check = (target) =>
  each(target.expected.releases, (expected) =>
    findingFor("release", namespacedName(expected), async () =>
      compareRelease(expected, await target.release(expected)),
    ),
  );

function compareRelease(expected: ExpectedRelease, live: LiveRelease | undefined): CheckVerdict {
  if (live === undefined) return failed("It is not installed.", RESTORE);
  if (live.status !== "deployed") {
    return failed(`Its status is ${live.status}.`, RESTORE, [maskText(live.description)]);
  }
  const { chart = live.chart, version } = expected;
  const running = `${live.chart} ${live.version}`;
  if (!runsChart(expected, live)) {
    return failed(`It runs ${running}, and the file has ${[chart, version].join(" ").trim()}.`, RESTORE);
  }
  if (expected.objects !== undefined) {
    // The objects that the file does name are compared with the live ones, which says more than their release can.
    const total = field<unknown[]>(expected.values, "objects")?.length;
    const kept = new Set(expected.objects.map(titleOf));
    const left = (field<LiveObject[]>(live.values, "objects") ?? []).map(titleOf).filter((title) => !kept.has(title));
    const hasLeft = left.length > 0 && total === expected.objects.length;
    return hasLeft ? failed("It holds objects that have left the file.", RESTORE, left) : ok(running);
  }
  const changes = drift(expected.values, live.values, { additions: true });
  return changes.length === 0 ? ok(running) : failed("Its values differ from the file.", RESTORE, changes);
}

export const serviceAccounts: Check = ({ api, expected }) =>
  each(expected.accounts, ({ roleArn, googleServiceAccount, ...place }) =>
    findingFor("service-account", namespacedName(place), async () => {
      const live = await api.get(TYPES.serviceAccount, place);
      if (live === undefined)
        return failed(
          "It is missing, so no pod gets its role.",
          "Deploy the file, or create it if the file calls it existing.",
        );
      const annotation = googleServiceAccount === undefined ? IRSA_ANNOTATION : ACCOUNT_ANNOTATION;
      const [role, granted] = [live.metadata.annotations?.[annotation], googleServiceAccount ?? roleArn];
      if (granted === undefined) {
        if (role === undefined) return ok("no annotation stands in the way of Pod Identity");
        const message = `It is annotated with ${role}, which can take the place of its Pod Identity role.`;
        return failed(message, `Remove the annotation ${IRSA_ANNOTATION}, and restart its pods.`);
      }
      if (role !== undefined && admits(granted, role)) return ok(role);
      const wanted = JSON.stringify(withEllipses(granted));
      const message = role === undefined ? "It has no role." : `It has the role ${role}, and the file has ${wanted}.`;
      return failed(message, `Set the annotation ${annotation}, and restart its pods.`);
    }),
  );

const unnamed: Check = async ({ expected }) =>
  expected.unnamed.map((subject) => ({
    check: "release",
    subject,
    status: "skipped",
    message: "Only Terraform knows its name.",
  }));

const CHECKS = [
  serverVersion,
  releases,
  unnamed,
  controllers,
  serviceAccounts,
  queue,
  objects,
  strayPoolsAndClasses,
  operators,
  gkePools,
];

/** The commands that a finding's fix names. */
export interface FixCommands {
  readonly repair: string;
  readonly deploy: string;
}

/** Runs every check. None of them writes to the cluster. Each of the `repairs` that no check has reported becomes a finding too. */
export async function runChecks(
  target: VerifyTarget,
  repairs: readonly DriftRepair[],
  commands: FixCommands,
): Promise<VerifyFinding[]> {
  const planned = new Map(repairs.map((repair) => [repair.subject, repair]));
  const unreported = new Set(repairs);
  const repairing = ({ rollsNodes }: DriftRepair): string =>
    `Run "${commands.repair}".${rollsNodes.length > 0 ? ` Karpenter may then replace ${some(rollsNodes)}.` : ""}`;

  const found = (await Promise.all(CHECKS.map((check) => check(target)))).flat().map((finding) => {
    const { check, subject, status, fix } = finding;
    const isOfAccount = check === "service-account" && status === "failed";
    const repair = planned.get(isOfAccount ? `ServiceAccount ${subject}` : subject);
    if (repair === undefined || (fix !== RESTORE && !isOfAccount))
      return fix === RESTORE ? { ...finding, fix: `Run "${commands.deploy}", and verify again.` } : finding;
    unreported.delete(repair);
    return { ...finding, fix: repairing(repair) + (isOfAccount ? " Then restart its pods." : "") };
  });
  const messages = {
    create: "It is missing.",
    restore: "It differs from its chart.",
    "roll back": "It was changed by hand.",
  };
  const others = [...unreported].map((repair) => ({
    check: repair.action === "roll back" ? "release" : "object",
    subject: repair.subject,
    ...failed(messages[repair.action], repairing(repair), repair.changes),
  }));
  const isSuperseded = ({ check, subject, status }: VerifyFinding): boolean =>
    status === "ok" && others.some((other) => other.check === check && other.subject === subject);
  return [...found.filter((finding) => !isSuperseded(finding)), ...others];
}
