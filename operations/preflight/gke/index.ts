// Runs the GKE checks, and holds those of the project, the cluster, its names, and the accounts and keys that the file
// names.
import {
  compareVersions,
  isMap,
  known,
  listOf,
  minorsBehind,
  nextMinor,
  quote,
  refusal,
  type AnyMap,
} from "../../../constructs/core";
import { apisOfFeatures } from "../../../constructs/gcp/gke/features";
import type { GkeClusterSpec } from "../../../stacks/gke/schema";
import { googleApi, googleToken } from "../../live/google";
import { isKnownText } from "../../verify/stack";
import {
  checkEach,
  nameTaken,
  PURPOSE,
  runLiveRules,
  unchecked,
  upgradeOf,
  type CloudResult,
  type Deployment,
  type LiveRule,
  type UniqueName,
} from "../checks";
import { computeRules } from "./compute";
import { GoogleProject, type LiveGkeCluster } from "./project";

export async function preflightGke(deployment: Deployment, spec: GkeClusterSpec, to?: string): Promise<CloudResult> {
  const keys = ["project", "location", "impersonateServiceAccount"] as const;
  if (!keys.every((key) => deployment.knows([key], spec[key]))) return { problems: [] };
  let google: GoogleProject;
  try {
    const token = await googleToken(PURPOSE, spec.impersonateServiceAccount);
    google = new GoogleProject(deployment, spec, googleApi(token, PURPOSE));
    google.enabled = await enabledApis(google);
    if (google.enabled.size === 0) {
      const message = `There is no project ${quote(spec.project)}. Nothing else was checked.`;
      return refusal("preflight/wrong-account", message, "Give the project's ID, and not its name.", {
        path: ["project"],
      });
    }
    if (google.enabled.has("container")) {
      const cluster = await google.get<LiveGkeCluster>(
        "container",
        `${spec.project}/locations/${spec.location}/clusters/${google.name}`,
      );
      if (cluster.currentMasterVersion !== undefined) google.live = cluster as LiveGkeCluster;
    }
  } catch (error) {
    // Google answers alike for a project that is not there and for one that the caller may not see.
    return { problems: unchecked("anything in the project", error).map((one) => ({ ...one, path: ["project"] })) };
  }
  const running = google.live?.currentMasterVersion;
  google.upgrade = upgradeOf(running, spec.existing ? undefined : spec.kubernetesVersion, to);
  if (to !== undefined && running === undefined)
    deployment.skip([], `the upgrade to ${to}, since there is no cluster yet`, "Leave --to out.");
  const problems = await runLiveRules(
    [api, names, existingCluster, version, serviceAccount, key, ...computeRules],
    google,
  );
  return { problems, version: running, upgrade: google.upgrade };
}

async function enabledApis(google: GoogleProject): Promise<Set<string>> {
  const names = new Set<string>();
  let pageToken: string | undefined = "";
  while (pageToken !== undefined) {
    const query = new URLSearchParams({ filter: "state:ENABLED", pageSize: "200", ...(pageToken && { pageToken }) });
    const page: Partial<{ services: { name: string }[]; nextPageToken: string }> = await google.get(
      "serviceusage",
      `${google.spec.project}/services?${query}`,
    );
    for (const { name } of page.services ?? []) names.add(name.replace(/^.*\/|\.googleapis\.com$/g, ""));
    pageToken = page.nextPageToken || undefined;
  }
  return names;
}

const api: LiveRule<GoogleProject> = {
  name: "preflight/api-off",
  about: "the project's APIs",
  async *check({ spec, deployment, enabled, live }) {
    const turnedOn = deployment.planned("google_project_service").map(({ service }) => service);
    const needed = [
      "container",
      ...(spec.existing ? [] : ["compute", ...apisOfFeatures(spec)]),
      ...(deployment.planned("google_service_account").length > 0 ? ["iam"] : []),
      ...(deployment.planned("google_project_iam_member").length > 0 ? ["cloudresourcemanager"] : []),
    ];
    const off = needed
      .filter((name) => !enabled.has(name))
      .map((name) => `${name}.googleapis.com`)
      .filter((name) => !turnedOn.includes(name));
    if (off.length === 0) return;
    yield {
      // IAM's APIs are checked in the caller's own project, which may be another one. Only pods call Storage and Secret
      // Manager.
      severity:
        live && off.every((name) => /^(iam|cloudresourcemanager|storage|secretmanager)\./.test(name))
          ? "warning"
          : "error",
      path: [spec.existing ? "project" : "enableApis"],
      message: `The project has ${listOf(off, "and")} off, and the apply needs that.`,
      fix: `Run "gcloud services enable ${off.join(" ")} --project ${spec.project}"${spec.existing ? "" : ', or write "enableApis: true"'}.`,
    };
  },
};

const ACCOUNTS = "the service accounts";

/** A unique name that one GET can check. If an API other than IAM's is disabled, the object cannot exist. */
function named(
  type: string,
  noun: string,
  service: Parameters<GoogleProject["get"]>[0],
  pathOf: (name: string, google: GoogleProject) => string,
): UniqueName<GoogleProject> {
  const exists = async (
    google: GoogleProject,
    name: string,
    { project = google.spec.project }: AnyMap,
  ): Promise<unknown> =>
    isKnownText(project) &&
    (project !== google.spec.project ||
      (service === "iam" ? google.canAsk(service, ACCOUNTS) : google.enabled.has(service))) &&
    (await google.get<{ name: string }>(service, `${project}/${pathOf(name, google)}`)).name;
  return { type, noun, exists };
}

const names = nameTaken<GoogleProject>([
  { type: "google_container_cluster", noun: "cluster", exists: async ({ live }) => live },
  {
    type: "google_container_node_pool",
    noun: "node pool",
    exists: async ({ spec, live }, name) => spec.existing && live?.nodePools?.some((pool) => pool.name === name),
  },
  named("google_compute_network", "network", "compute", (name) => `global/networks/${name}`),
  named("google_compute_firewall", "firewall rule", "compute", (name) => `global/firewalls/${name}`),
  named(
    "google_compute_subnetwork",
    "subnet",
    "compute",
    (name, { region }) => `regions/${region}/subnetworks/${name}`,
  ),
  named("google_compute_router", "router", "compute", (name, { region }) => `regions/${region}/routers/${name}`),
  named("google_pubsub_topic", "topic", "pubsub", (name) => `topics/${name}`),
  {
    ...named(
      "google_service_account",
      "service account",
      "iam",
      (id, { spec }) => `serviceAccounts/${id}@${accountDomain(spec.project)}`,
    ),
    attribute: "account_id",
  },
]);

/** A project of a domain is `example.com:name`, and its accounts are at `name.example.com`. */
function accountDomain(project: string): string {
  return `${project.split(":").reverse().join(".")}.iam.gserviceaccount.com`;
}

const existingCluster: LiveRule<GoogleProject> = {
  name: "preflight/existing-cluster",
  about: "whether the cluster is as the file says",
  async *check({ spec, live, name, deployment }) {
    if (!spec.existing) return;
    if (live === undefined) {
      const message = `The project ${spec.project} has no cluster ${quote(name)} in ${spec.location}.`;
      return yield { path: ["name"], message, fix: 'Correct "name" or "location". A zonal cluster has a zone there.' };
    }
    const isAutopilot = live.autopilot?.enabled === true;
    if (isAutopilot !== spec.autopilot)
      yield {
        path: ["autopilot"],
        message: `This is ${isAutopilot ? "an" : "no"} Autopilot cluster.`,
        fix: `Write "autopilot: ${isAutopilot}".`,
      };
    const hasRoles =
      Object.values(spec.workloadRoles).some(isMap) ||
      deployment.planned("google_service_account_iam_member").length > 0;
    if (hasRoles && !live.workloadIdentityConfig?.workloadPool) {
      yield {
        path: ["workloadRoles"],
        message: "The cluster has Workload Identity off, so its pods get no role.",
        fix: `Run "gcloud container clusters update ${name} --location ${spec.location} --project ${spec.project} --workload-pool ${spec.project}.svc.id.goog".`,
      };
    }
  },
};

const version: LiveRule<GoogleProject> = {
  name: "preflight/version",
  about: "the Kubernetes version",
  async *check(google) {
    const { spec, live, upgrade, deployment } = google;
    const path = ["kubernetesVersion"];
    const inFile = spec.existing ? undefined : deployment.settings("kubernetesVersion")[0]?.value;
    if (live && inFile && minorsBehind(live.currentMasterVersion, inFile) > 1) {
      const message = `The cluster runs ${live.currentMasterVersion}, and GKE moves it one minor version at a time.`;
      yield { path, message, fix: `Write "${nextMinor(live.currentMasterVersion)}".` };
    }
    // The file's version is a minimum, and GKE upgrades past it by itself.
    const wanted = upgrade ?? inFile;
    if (wanted === undefined || (live && compareVersions(live.currentMasterVersion, wanted) >= 0)) return;
    if (!google.canAsk("container", "the Kubernetes version")) return;
    type Answer = { validMasterVersions: string[]; channels: { channel: string; validVersions?: string[] }[] };
    const config = await google.get<Answer>("container", `${spec.project}/locations/${spec.location}/serverConfig`);
    const channel =
      (spec.existing ? undefined : known(spec.releaseChannel)) ?? live?.releaseChannel?.channel ?? "UNSPECIFIED";
    const offered =
      config.channels?.find((one) => one.channel === channel)?.validVersions ?? config.validMasterVersions ?? [];
    if (offered.some((one) => one === wanted || one.startsWith(`${wanted}.`) || one.startsWith(`${wanted}-`))) return;
    const minors = new Set(offered.map((one) => one.split(".", 2).join(".")));
    yield {
      path,
      message: `The channel ${channel} does not offer ${wanted} in ${spec.location}.`,
      fix: `Use ${listOf([...minors])}, or another channel.`,
    };
  },
};

const serviceAccount: LiveRule<GoogleProject> = {
  name: "preflight/role",
  about: "the service accounts that the file names",
  check: (google) =>
    checkEach(
      google.deployment.settings("nodeServiceAccount.email", "nodePools.*.serviceAccount"),
      async function* ({ path, value }) {
        const isMade = google.deployment
          .planned("google_service_account")
          .some(({ account_id }) => value.startsWith(`${String(account_id)}@`));
        if (isMade || !google.canAsk("iam", ACCOUNTS)) return;
        // With "-" for the project, IAM answers 403 for an account that is not there.
        const project = /@([^.]+)\.iam\./.exec(value)?.[1] ?? google.spec.project;
        const { email, disabled } = await google.get<{ email: string; disabled: boolean }>(
          "iam",
          `${project}/serviceAccounts/${value}`,
        );
        if (email !== undefined && !disabled) return;
        const at = { path, severity: await google.deployment.severityOfMissing(value) };
        yield disabled
          ? {
              ...at,
              message: "The service account is disabled.",
              fix: `Run "gcloud iam service-accounts enable ${value}".`,
            }
          : { ...at, message: `There is no service account ${value}.`, fix: "Correct it, or make it first." };
      },
    ),
};

const key: LiveRule<GoogleProject> = {
  name: "preflight/key",
  about: "the keys that the file names",
  check: (google) =>
    checkEach(google.deployment.settings("encryption.*"), async function* ({ path, value }) {
      type Key = { purpose: string; primary: { state: string } };
      const { purpose, primary } = await google.get<Key>("cloudkms", value.replace(/^projects\//, ""));
      if (purpose === "ENCRYPT_DECRYPT" && primary?.state === "ENABLED") return;
      const at = { path, severity: await google.deployment.severityOfMissing(value) };
      if (purpose === undefined)
        yield { ...at, message: "There is no such key.", fix: "Correct it, or make it first." };
      else if (purpose !== "ENCRYPT_DECRYPT")
        yield { ...at, message: `The key's purpose is ${purpose}.`, fix: "Use a symmetric encryption key." };
      else
        yield {
          ...at,
          message: `The key's primary version is ${primary?.state ?? "missing"}.`,
          fix: "Enable it, or use another key.",
        };
    }),
};
