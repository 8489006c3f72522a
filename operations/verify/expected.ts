// What should be on a cluster is read from its synthesized stacks, so it cannot disagree with what an apply does.
import { existsSync, mkdtempSync, readdirSync, readFileSync, rmSync } from "node:fs";
import { tmpdir } from "node:os";
import { join } from "node:path";
import { parseAllDocuments } from "yaml";
import { isMap, mergeValues, type AnyMap } from "../../constructs/core/maps";
import { OBJECTS_CHART } from "../../constructs/kubernetes/helm/objects-chart";
import { chartSource } from "../../constructs/kubernetes/helm/schema";
import type { Fleet } from "../../stacks/fleet/check";
import type { CheckedCluster } from "../../stacks/fleet/check-cluster";
import { writeFleet } from "../../stacks/output/write.construct";
import { field, type KubernetesObject } from "../live/objects";
import { withoutRecovery } from "../without-recovery";
import { chartValuesOf, isLocalApplication } from "./applications";
import { expectedAccounts, type ExpectedAccount } from "./expected-accounts";
import { Encoded, Stack } from "./stack";
import { Unknown } from "./template";

export interface ExpectedRelease {
  readonly name: string;
  readonly namespace: string;
  /** The chart's own name, where the stack shows it. */
  readonly chart?: string;
  /** A version or a range. */
  readonly version?: string;
  readonly values: AnyMap | Unknown;
  /** The plain objects that it carries, if that is its job. Their values may be `Unknown`. */
  readonly objects?: readonly KubernetesObject[];
}

export interface Expected {
  readonly releases: readonly ExpectedRelease[];
  /** The objects that synth writes as files, for Argo CD to take from git. */
  readonly fromGit: readonly KubernetesObject[];
  readonly accounts: readonly ExpectedAccount[];
  /** The GKE pools, where Keelson makes the cluster. */
  readonly gkePools: readonly AnyMap[];
  /** What cannot be looked for, because only Terraform knows its name. */
  readonly unnamed: readonly string[];
}

export function expectedOn(fleet: Fleet, cluster: CheckedCluster): Expected {
  const out = mkdtempSync(join(tmpdir(), "keelson-verify-"));
  try {
    writeFleet({ ...fleet, clusters: [cluster] }, out);
    const folderOf = (role: string): string => join(out, "stacks", `${cluster.name}-${role}`);
    const stackOf = (role: string): Stack => {
      const file = join(folderOf(role), "cdk.tf.json");
      return new Stack(existsSync(file) ? withoutRecovery(JSON.parse(readFileSync(file, "utf8")) as AnyMap) : {});
    };
    const addons = stackOf("addons");
    const unnamed: string[] = [];
    const releases = addons.blocks("helm_release").flatMap(([address, settings]) => {
      const skip = (what: string): [] => {
        unnamed.push(`${what} helm_release.${address}`);
        return [];
      };
      return releaseOf(settings, folderOf("addons"), skip);
    });
    const gkePools = stackOf("infra")
      .blocks("google_container_node_pool")
      .map(([, pool]) => pool);
    const fromGit = objectsIn(join(folderOf("addons"), "assets", "argo-cd"));
    const applications = [...releases.flatMap(({ objects }) => objects ?? []), ...fromGit].filter(isLocalApplication);
    const charts = [
      ...releases.filter(({ objects }) => objects === undefined),
      ...applications.map((one) => ({
        namespace: field(one, "spec.destination.namespace"),
        values: chartValuesOf(one),
      })),
    ];
    return { releases, fromGit, accounts: expectedAccounts(cluster, addons, charts), gkePools, unnamed };
  } finally {
    rmSync(out, { recursive: true, force: true });
  }
}

function releaseOf(settings: AnyMap, folder: string, skip: (what: string) => []): ExpectedRelease[] {
  const { name, namespace = "default" } = settings;
  if (typeof name !== "string" || typeof namespace !== "string") return skip("the release");
  const documents = [settings.values ?? []].flat().map((text) => (text instanceof Encoded ? text.document : text));
  const values = documents.every(isMap) ? mergeValues(...documents) : new Unknown();
  const release = { name, namespace, values, ...chartOf(settings, folder) };
  if (release.chart !== OBJECTS_CHART.name) return [release];

  const listed = field<unknown>(values, "objects");
  const objects = Array.isArray(listed) ? listed : [listed];
  return [{ ...release, objects: objects.flatMap((object) => (isNamed(object) ? [object] : skip("an object of"))) }];
}

function chartOf({ chart, version }: AnyMap, folder: string): Pick<ExpectedRelease, "chart" | "version"> {
  const stated = typeof version === "string" ? version : undefined;
  if (typeof chart !== "string" || chartSource(chart) === "archive") return { version: stated };
  if (chartSource(chart) !== "local") return { chart: /([^/:@]+)([:@][^/]*)?$/.exec(chart)?.[1], version: stated };
  const file = join(folder, chart, "Chart.yaml");
  if (!existsSync(file)) return {};
  // Some charts end this file with "---".
  const metadata: unknown = parseAllDocuments(readFileSync(file, "utf8"), { schema: "failsafe" })[0]?.toJS();
  return { chart: field(metadata, "name"), version: field(metadata, "version") };
}

function objectsIn(folder: string): KubernetesObject[] {
  return (existsSync(folder) ? readdirSync(folder) : [])
    .flatMap((file) => parseAllDocuments(readFileSync(join(folder, file), "utf8")))
    .map((document): unknown => document.toJS())
    .filter(isNamed);
}

function isNamed(object: unknown): object is KubernetesObject {
  const namespace = field(object, "metadata.namespace") ?? "";
  const names = ["apiVersion", "kind", "metadata.name"].map((path) => field(object, path));
  return [...names, namespace].every((name) => typeof name === "string");
}
