// Decides whether a workload can run on a cluster beside the DaemonSets, and packs many together.
import { count, groupBy, some } from "../../core";
import { Candidates, SharedCaches, type Fit, type Outcome } from "./candidates";
import { HOSTNAME, ZONE } from "./labels";
import type { NodeProvider } from "./nodes";
import { byWeight, pack, type Packed } from "./packing";
import type { Workload } from "./workloads";

export interface SchedulingVerdict {
  /** `undefined` where it depends on something that is not known or not modelled. */
  readonly schedulable: boolean | undefined;
  readonly why: string;
  /** For each provider that can take a pod, its cheapest node that fits. The heaviest come first, and then the cheapest. */
  readonly fits: readonly Fit[];
  /** Whether a provider that is not among those may take the pod too. */
  readonly mayFitElsewhere?: boolean;
}

type Reason = readonly [provider: NodeProvider, reason: string];

/** More would bury the answer in a cluster of many pools. */
const REASONS_SHOWN = 6;

export class Scheduler {
  private readonly all: readonly Candidates[];
  /** Those whose providers claim some pods for themselves, and the rest. */
  private readonly claimants: readonly Candidates[];
  private readonly ordinary: readonly Candidates[];
  private readonly zones: ReadonlySet<string>;

  constructor(providers: readonly NodeProvider[], daemonSets: readonly Workload[] = []) {
    const shared = new SharedCaches();
    this.all = providers.map((provider) => new Candidates(provider, daemonSets, shared));
    this.claimants = this.all.filter(({ provider }) => provider.claims);
    this.ordinary = this.all.filter(({ provider }) => !provider.claims);
    this.zones = new Set(providers.flatMap(({ zones = [] }) => zones));
  }

  /** `first` are the workloads that are there before the others. */
  pack(workloads: readonly Workload[], first: readonly Workload[] = []): Packed {
    return pack(this.all, workloads, first);
  }

  /** The verdict on a workload as if it were the only one. */
  place(workload: Workload): SchedulingVerdict {
    const claimant = this.claimants.find(({ provider }) => provider.claims?.(workload));
    const { fits, everyFit, doubts, refusals } = tryAll(claimant ? [claimant] : this.ordinary, workload);
    if (!claimant) doubts.unshift(...this.mayClaim(workload));

    const cheapest = [...fits.values()].sort(byWeightAndPrice);
    const answer = (schedulable: boolean | undefined, why: string): SchedulingVerdict => ({
      schedulable,
      why,
      fits: cheapest,
      mayFitElsewhere: doubts.length > 0,
    });
    const { unmodelled, isPlacedOtherwise, unread } = workload;
    if (unread)
      return { schedulable: undefined, why: `Keelson cannot read which pods this ${unread} makes.`, fits: [] };
    if (isPlacedOtherwise || (unmodelled.length > 0 && fits.size + doubts.length > 0)) {
      return answer(undefined, `It uses ${unmodelled.join(" and ")}, which Keelson does not model.`);
    }
    if (workload.terms.length === 0)
      return answer(false, "Its required node affinity has no term that a node could match.");
    if (fits.size === 0) {
      if (doubts.length > 0) return answer(undefined, sentences(doubts));
      return answer(
        false,
        sentences(refusals.map(([provider, why]) => [provider, why()])) || noProvider(this.all, workload),
      );
    }

    const zones = workload.onePer === "zone" || workload.hasClaim ? zonesOf(everyFit) : undefined;
    const most = mostReplicas(workload, [...fits.keys()], everyFit, zones);
    if (most < workload.replicas) {
      const apart = workload.onePer ? `, as each needs a ${workload.onePer} of its own` : "";
      const why = `There is room for at most ${most} of its ${workload.replicas} replicas in ${names(cheapest.map(({ provider }) => provider))}${apart}.`;
      return doubts.length > 0 ? answer(undefined, `${why} ${sentences(doubts)}`) : answer(false, why);
    }
    const isLaunched = everyFit.some(({ provider }) => provider.launchesToFit);
    const shut = doubts.length === 0 && !isLaunched ? this.shutZone(workload, zonesOf(everyFit)) : undefined;
    if (shut) return answer(false, shut);
    const skewed = isLaunched && !claimant ? this.skewed(workload, everyFit) : undefined;
    if (skewed) return answer(undefined, skewed);
    if (workload.onePer === "zone" && workload.replicas > 1 && zones === undefined) {
      return answer(
        undefined,
        `It needs ${count(workload.replicas, "zone")}, and the zones of its nodes are not known.`,
      );
    }
    if (workload.hasClaim && zones !== undefined && zones.size < this.zones.size) {
      return answer(undefined, `It can run only in ${some([...zones])}, and its volume may be in another zone.`);
    }
    return answer(true, `It fits ${names(cheapest.map(({ provider }) => provider))}.`);
  }

  private mayClaim(workload: Workload): Reason[] {
    return this.claimants
      .filter(({ provider }) => provider.claims?.(workload) === undefined)
      .map(({ provider }) => [provider, "may select the pod by a label or a namespace that is not known"]);
  }

  /** Karpenter and kube-scheduler count different domains, so the outcome depends on which nodes are there by then. */
  private skewed(workload: Workload, fits: readonly Fit[]): string | undefined {
    const { replicas, topology = [] } = workload;
    const launched = (): Fit[] => fits.filter(({ provider }) => provider.launchesToFit);
    const hasAll = (key: string): boolean =>
      key === HOSTNAME || (key === ZONE && (zonesOf(launched())?.size ?? Infinity) >= this.zones.size);
    const rule = topology.find(({ type, key, isRequired }) => type === "spread" && isRequired && !hasAll(key));
    if (rule === undefined || replicas <= rule.maxSkew) return undefined;
    const { pending, isCut } = pack(this.all, [workload]);
    const left = pending.get(workload);
    if (left === undefined || isCut) return undefined;
    return `Its topology spread over ${rule.written} counts a value where it finds no room, so only ${replicas - left} of its ${replicas} replicas may be placed.`;
  }

  /** A zone in which the pod selects nodes and cannot run holds no replica, which caps every other zone. */
  private shutZone(workload: Workload, open?: ReadonlySet<string>): string | undefined {
    const { zoneSkew, replicas, terms } = workload;
    if (zoneSkew === undefined || open === undefined || replicas <= open.size * zoneSkew) return undefined;
    const probe: Workload = { ...workload, requests: { pods: 1 }, tolerations: [{ operator: "Exists" }] };
    const shut = this.all.find((candidates) => {
      const { zones = [], minNodes = 0 } = candidates.provider;
      // A group fills its zones evenly.
      const inOpen = zones.filter((zone) => open.has(zone)).length;
      const isOutside = (outcome: Outcome): boolean =>
        "fit" in outcome && (outcome.fit.zones ?? []).some((zone) => !open.has(zone));
      return minNodes > inOpen && terms.some((term) => isOutside(candidates.try(probe, term)));
    });
    return (
      shut &&
      `Its topology spread counts the zone of the ${names([shut.provider])}, where it cannot run, so only ${open.size * zoneSkew} of its ${replicas} replicas are placed.`
    );
  }
}

/** What came of holding a pod against providers. */
interface Trial {
  /** The cheapest on each provider. */
  readonly fits: Map<Candidates, Fit>;
  /** One for each provider and each of the pod's terms that fits there. */
  everyFit: Fit[];
  readonly doubts: Reason[];
  readonly refusals: (readonly [NodeProvider, () => string])[];
  /** The pools that Karpenter would choose, and that fail to launch. */
  readonly failing: NodeProvider[];
}

function tryAll(all: readonly Candidates[], workload: Workload): Trial {
  const trial: Trial = { fits: new Map(), everyFit: [], doubts: [], refusals: [], failing: [] };
  for (const candidates of all)
    for (const term of workload.terms) record(trial, candidates, candidates.try(workload, term));
  if (trial.failing.length > 0) dropUntried(trial);
  return trial;
}

function record(trial: Trial, candidates: Candidates, outcome: Outcome): void {
  if ("fit" in outcome) {
    const earlier = trial.fits.get(candidates);
    if (earlier === undefined || byPrice(outcome.fit, earlier) < 0) trial.fits.set(candidates, outcome.fit);
    trial.everyFit.push(outcome.fit);
  } else if ("doubt" in outcome) trial.doubts.push([candidates.provider, outcome.doubt]);
  else {
    trial.refusals.push([candidates.provider, outcome.refusal]);
    if (outcome.isFinal) trial.failing.push(candidates.provider);
  }
}

/** Karpenter never gets past a pool that fails to launch. */
function dropUntried(trial: Trial): void {
  const { fits, failing, refusals } = trial;
  const [stuck] = failing.filter((provider) => !trial.everyFit.some((fit) => fit.provider === provider)).sort(byWeight);
  for (const candidates of fits.keys()) {
    const { provider } = candidates;
    if (!stuck || !provider.launchesToFit || byWeight(stuck, provider) > 0) continue;
    fits.delete(candidates);
    trial.everyFit = trial.everyFit.filter((fit) => fit.provider !== provider);
    refusals.push([provider, () => `is never tried, as Karpenter chooses ${stuck.name} first`]);
  }
}

function noProvider(all: readonly Candidates[], { namespace }: Workload): string {
  const others =
    all.length > 0 ? `, and no ${names(all.map(({ provider }) => provider))} selects it in "${namespace}"` : "";
  return `The cluster has no nodes for it${others}.`;
}

function byPrice(a: Fit, b: Fit): number {
  return (a.offer.price ?? Number.MAX_VALUE) - (b.offer.price ?? Number.MAX_VALUE);
}

function byWeightAndPrice(a: Fit, b: Fit): number {
  return (b.provider.weight ?? 0) - (a.provider.weight ?? 0) || byPrice(a, b);
}

function zonesOf(fits: readonly Fit[]): Set<string> | undefined {
  return fits.every(({ zones }) => zones) ? new Set(fits.flatMap(({ zones = [] }) => zones)) : undefined;
}

/** An upper bound on the replicas that can run at once. It stops counting once there is room for all. */
function mostReplicas(
  workload: Workload,
  fitting: readonly Candidates[],
  fits: readonly Fit[],
  zones?: ReadonlySet<string>,
): number {
  const { replicas, onePer } = workload;
  let most = 0;
  for (const candidates of fitting.filter(({ provider }) => !provider.launchesToFit)) {
    const maxNodes = nodesWithin(candidates.provider, fits);
    const perNode = (): number => (onePer ? 1 : Math.max(...candidates.fitting(workload).map(({ pods }) => pods)));
    most += maxNodes >= replicas ? replicas : maxNodes * perNode();
    if (most >= replicas) break;
  }
  const pools = fitting.filter(({ provider }) => provider.launchesToFit);
  if (most < replicas && pools.length > 0) most += launchedFor(workload, replicas - most, pools);
  return onePer === "zone" && zones ? Math.min(most, zones.size) : most;
}

/** Limits are charged by whole nodes, so only packing tells how many replicas they allow. */
function launchedFor(workload: Workload, replicas: number, pools: readonly Candidates[]): number {
  const { topology = [] } = workload;
  const isUnlimited = (candidates: Candidates): boolean => {
    const { limits = {}, maxNodes = Infinity } = candidates.provider;
    return maxNodes >= replicas && candidates.allowsAny(limits, replicas);
  };
  if (replicas === 1 || pools.some(isUnlimited)) return replicas;
  const apart = topology.filter(
    ({ type, key, isRequired }) => type === "anti-affinity" && isRequired && key === HOSTNAME,
  );
  const alone = { ...workload, replicas, topology: apart };
  const { pending, isCut } = pack(pools, [alone]);
  return isCut ? replicas : replicas - (pending.get(alone) ?? 0);
}

/** A group spreads its nodes evenly, so a pod that selects some of its zones gets their share. A pool that scales itself may not. */
function nodesWithin(provider: NodeProvider, fits: readonly Fit[]): number {
  const { zones, minNodes, maxNodes = Infinity, needsAutoscaler } = provider;
  const open = zonesOf(fits.filter((fit) => fit.provider === provider));
  const isEven = (needsAutoscaler ?? minNodes === maxNodes) && zones?.length && open?.size;
  return isEven ? Math.min(maxNodes, Math.ceil(maxNodes / zones.length) * open.size) : maxNodes;
}

function names(providers: readonly NodeProvider[]): string {
  return [...groupBy(providers, ({ kind }) => kind)]
    .map(([kind, all]) => `${kind}${all.length > 1 ? "s" : ""} ${some(all.map(({ name }) => name))}`)
    .join(" and ");
}

/** Says each reason once, with all the providers that it holds for. */
function sentences(reasons: readonly Reason[]): string {
  const groups = [...groupBy(reasons, ([, reason]) => reason)];
  const shown = groups.slice(0, REASONS_SHOWN).map(([reason, all]) => {
    const providers = [...new Set(all.map(([provider]) => provider))];
    const others = providers.length > 1 ? ` The same holds for the ${names(providers.slice(1))}.` : "";
    return `The ${names(providers.slice(0, 1))} ${reason}.${others}`;
  });
  const rest = groups.length - shown.length;
  return [...shown, ...(rest > 0 ? [`The others have ${count(rest, "more reason")}.`] : [])].join(" ");
}
