// What several of the GKE checks ask Google.
import { isZone, regionOf } from "../../../constructs/gcp/fields";
import { initialPerZone, POOL_LABEL, poolStem, type GkePoolSpec } from "../../../constructs/gcp/gke/node-pool";
import { GOOGLE_APIS } from "../../../constructs/gcp/gke/recovery";
import { getOrInsert, type Path } from "../../../constructs/core";
import type { Clouds } from "../../../constructs/terraform/recovery";
import { realName } from "../../../stacks/fleet/cluster-kind";
import type { GkeClusterSpec } from "../../../stacks/gke/schema";
import type { Deployment } from "../checks";

export interface LiveGkeCluster {
  readonly currentMasterVersion: string;
  readonly locations?: string[];
  readonly releaseChannel?: { readonly channel?: string };
  readonly autopilot?: { readonly enabled?: boolean };
  readonly workloadIdentityConfig?: { readonly workloadPool?: string };
  readonly nodePools?: LivePool[];
}

interface LivePool {
  readonly name: string;
  readonly config?: {
    readonly machineType?: string;
    readonly spot?: boolean;
    readonly labels?: Readonly<Record<string, string>>;
  };
  readonly instanceGroupUrls?: string[];
}

export interface Quotas {
  readonly quotas: { readonly metric: string; readonly limit?: number; readonly usage?: number }[];
}

/** A node pool whose size and machines are known. */
export interface Pool extends GkePoolSpec {
  readonly key: string;
  readonly path: Path;
}

/** How many zones GKE picks in a region. */
const REGIONAL_ZONES = 3;

export class GoogleProject {
  /** The short names of the APIs that are on, such as `compute`. */
  enabled = new Set<string>();
  /** The cluster, if it exists. */
  live?: LiveGkeCluster;
  /** The Kubernetes version that it is about to move to. */
  upgrade?: string;
  private readonly answers = new Map<string, Promise<object>>();

  constructor(
    readonly deployment: Deployment,
    readonly spec: GkeClusterSpec,
    private readonly google: Clouds["google"],
  ) {}

  get name(): string {
    return realName(this.deployment.cluster);
  }

  get region(): string {
    return regionOf(this.spec.location);
  }

  /** `path` follows `projects/`. An answer is empty where there is no such object. */
  get<Answer>(api: keyof typeof GOOGLE_APIS, path: string): Promise<Partial<Answer>> {
    return getOrInsert(this.answers, `${api} ${path}`, () => this.google(GOOGLE_APIS[api], `projects/${path}`));
  }

  /** Whether an API can be asked. Where it is still off, this reports what goes unchecked. */
  canAsk(api: string, about: string): boolean {
    if (this.enabled.has(api)) return true;
    const fix = `To check that first, run "gcloud services enable ${api}.googleapis.com --project ${this.spec.project}".`;
    this.deployment.skip(["project"], `${about}, since the API ${api} is off`, fix);
    return false;
  }

  regional(): Promise<Partial<Quotas & { zones: string[] }>> {
    return this.get("compute", `${this.spec.project}/regions/${this.region}`);
  }

  pools(): Pool[] {
    return Object.entries(this.spec.nodePools ?? {})
      .map(([key, pool]) => ({ ...pool, key, path: ["nodePools", key] }))
      .filter((pool) =>
        (["machineType", "count", "autoscaling", "zones", "disk", "gpu"] as const).every((key) =>
          this.deployment.knows([...pool.path, key], pool[key]),
        ),
      );
  }

  /** The zones of a pool, or of the cluster, unless GKE has yet to pick them. */
  zonesOf(pool?: Pool): string[] | undefined {
    const { location } = this.spec;
    const given = this.deployment.settings("zones").map(({ value }) => value);
    return (
      pool?.zones ?? (given.length > 0 ? given : (this.live?.locations ?? (isZone(location) ? [location] : undefined)))
    );
  }

  zoneCount(pool?: Pool): number {
    return this.zonesOf(pool)?.length ?? REGIONAL_ZONES;
  }

  /** The running pool that the apply keeps. A new machine type is applied in place, but a change of `spot` replaces the pool. */
  running({ key, spot }: Pool): LivePool | undefined {
    return this.live?.nodePools?.find(
      ({ name, config }) =>
        (poolStem(name) === poolStem(key) || config?.labels?.[POOL_LABEL] === key) && (config?.spot ?? false) === spot,
    );
  }

  async nodesOf(pool: Pool): Promise<number> {
    const groups = this.running(pool)?.instanceGroupUrls ?? [];
    const sizes = groups.map((url) => this.get<{ targetSize: number }>("compute", url.replace(/^.*?\/projects\//, "")));
    return (await Promise.all(sizes)).reduce((sum, { targetSize = 0 }) => sum + targetSize, 0);
  }

  /** How many nodes the apply adds to a pool. */
  async missingNodes(pool: Pool): Promise<number> {
    const { count = 0, autoscaling } = pool;
    if (autoscaling === undefined) return Math.max(0, count - (await this.nodesOf(pool)));
    // Terraform leaves the size of an autoscaled pool alone, also below its minimum.
    const zones = this.zoneCount(pool);
    return this.running(pool) ? 0 : initialPerZone(autoscaling, zones) * zones;
  }
}
