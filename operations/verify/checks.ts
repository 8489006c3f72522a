// The list of checks, and those of the platform, the releases and the service accounts.
import satisfies from "semver/functions/satisfies";
import { IRSA_ANNOTATION } from "../../constructs/addons/plan";
import { count, known, maskText } from "../../constructs/core";
import { ACCOUNT_ANNOTATION } from "../../constructs/gcp/gke/workload-identity";
import { admits } from "../../constructs/terraform/read/unknown";
import type { LiveRelease } from "../live/helm";
import { field, namespacedName, titleOf, TYPES, type LiveObject } from "../live/objects";
import { drift } from "./drift";
import type { ExpectedRelease } from "./expected";
import {
  each,
  failed,
  findingFor,
  ok,
  REAPPLY,
  unlessRefused,
  type Check,
  type CheckVerdict,
  type VerifyFinding,
  type VerifyTarget,
} from "./finding";
import { objects, strayPoolsAndClasses } from "./objects";
import { withEllipses } from "./stack";
import { controllers, operators, queue } from "./workloads";

const GKE_POOL_LABEL = "cloud.google.com/gke-nodepool";

const serverVersion: Check = async ({ cluster, version }) => {
  const minorOf = (text?: string): string | undefined => /\d+\.\d+/.exec(text ?? "")?.[0];
  const wanted = minorOf(known(field<string>(cluster.spec, "kubernetesVersion")));
  if (wanted === undefined) return [];
  const verdict: CheckVerdict =
    wanted === minorOf(version)
      ? ok(version)
      : { status: "warning", message: `It runs ${version}, and the file has ${wanted}.`, fix: REAPPLY };
  return [{ check: "version", subject: "Kubernetes", ...verdict }];
};

export const gkePools: Check = async ({ api, expected: { gkePools: pools, otherGkePools } }) => {
  if (pools.length === 0) return [];
  return unlessRefused("gke-pool", "all nodes", async () => {
    const nodes = await api.list(TYPES.node, { labelSelector: GKE_POOL_LABEL });
    const labels = nodes.map(({ metadata }) => metadata.labels?.[GKE_POOL_LABEL] ?? "");
    const named = new Map(pools.map((pool) => [String(pool.name), pool]));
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
  if (live === undefined) return failed("It is not installed.", "Apply the file.");
  if (live.status !== "deployed") {
    const fix = `See "helm history ${live.name} -n ${live.namespace}", and apply the file again.`;
    return failed(`Its status is ${live.status}.`, fix, [maskText(live.description)]);
  }
  const { chart = live.chart, version } = expected;
  const running = `${live.chart} ${live.version}`;
  const isVersion = version === undefined || version === live.version || satisfies(live.version ?? "", version);
  if (chart !== live.chart || !isVersion) {
    return failed(`It runs ${running}, and the file has ${[chart, version].join(" ").trim()}.`, REAPPLY);
  }
  if (expected.objects !== undefined) {
    // The objects that the file does name are compared with the live ones, which says more than their release can.
    const total = field<unknown[]>(expected.values, "objects")?.length;
    const kept = new Set(expected.objects.map(titleOf));
    const left = (field<LiveObject[]>(live.values, "objects") ?? []).map(titleOf).filter((title) => !kept.has(title));
    const hasLeft = left.length > 0 && total === expected.objects.length;
    return hasLeft ? failed("It holds objects that have left the file.", REAPPLY, left) : ok(running);
  }
  const changes = drift(expected.values, live.values, { additions: true });
  return changes.length === 0 ? ok(running) : failed("Its values differ from the file.", REAPPLY, changes);
}

export const serviceAccounts: Check = ({ api, expected }) =>
  each(expected.accounts, ({ roleArn, googleServiceAccount, ...place }) =>
    findingFor("service-account", namespacedName(place), async () => {
      const live = await api.get(TYPES.serviceAccount, place);
      if (live === undefined) return failed("It is missing, so no pod gets its role.", "Apply the file.");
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

/** Runs every check. None of them writes to the cluster. */
export async function runChecks(target: VerifyTarget): Promise<VerifyFinding[]> {
  return (await Promise.all(CHECKS.map((check) => check(target)))).flat();
}
