import { workloadsOf } from "../live/helm";
import { field, isOfType, TYPES, type KubernetesObject } from "../live/objects";
import { ApiError } from "../live/request";
import { chartValuesOf, isLocalApplication } from "./applications";
import type { Survey } from "./finding";

const WORKLOADS = [TYPES.deployment, TYPES.daemonSet, TYPES.statefulSet];

/** A workload that the file leads to. */
export interface Workload {
  /** As its chart rendered it, or just its name where Argo CD did the rendering. */
  readonly wanted: KubernetesObject;
  readonly chart?: string;
  readonly values: unknown;
}

interface ManagedResource {
  readonly group?: string;
  readonly version: string;
  readonly kind: string;
  readonly namespace?: string;
  readonly name: string;
}

/**
 * The workloads of the file's releases and Applications. `isWhole` is false when the server hid some of those, which
 * their own checks report.
 */
export async function workloadsIn(survey: Survey): Promise<{ workloads: Workload[]; isWhole: boolean }> {
  let isWhole = true;
  const hidden = (error: unknown): undefined => {
    if (!(error instanceof ApiError)) throw error;
    isWhole = false;
  };
  const ofReleases = survey.expected.releases.map(async (release) => {
    const live = await survey.release(release).catch(hidden);
    return (live ? workloadsOf(live) : []).map((wanted) => ({ wanted, chart: release.chart, values: release.values }));
  });
  const applications = ((await survey.objects().catch(hidden)) ?? []).filter(isLocalApplication);
  const ofApplications = applications.map(async (application) => {
    const resources =
      field<ManagedResource[]>(await survey.object(application).catch(hidden), "status.resources") ?? [];
    return resources
      .map(({ group, version, kind, namespace, name }) => ({
        apiVersion: `${group}/${version}`,
        kind,
        metadata: { namespace, name },
      }))
      .filter((wanted) => isOfType(wanted, ...WORKLOADS))
      .map((wanted) => ({
        wanted,
        chart: field<string>(application, "spec.source.chart"),
        values: chartValuesOf(application),
      }));
  });
  const workloads = (await Promise.all([...ofReleases, ...ofApplications])).flat();
  return { workloads, isWhole };
}
