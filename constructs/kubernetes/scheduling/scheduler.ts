// Decides whether a workload can run on a cluster, as if it were the only one there beside the DaemonSets.
import { groupBy } from "../../core/maps";
import { count, some } from "../../core/wording";
import { Candidates, type Fit } from "./candidates";
import type { NodeSupply } from "./nodes";
import type { Workload } from "./workloads";

export interface Placement {
  /** `undefined` where it depends on something that is not known or not modelled. */
  readonly schedulable: boolean | undefined;
  readonly why: string;
  /** For each supply that can take a pod, its cheapest node that fits. The cheapest comes first. */
  readonly fits: readonly Fit[];
}

type Reason = readonly [supply: NodeSupply, reason: string];

/** More would bury the answer in a cluster of many pools. */
const REASONS_SHOWN = 6;

export class Scheduler {
  private readonly all: readonly Candidates[];
  private readonly zones: ReadonlySet<string>;

  constructor(supplies: readonly NodeSupply[], daemonSets: readonly Workload[] = []) {
    const verdicts = new Map<string, Map<string, boolean>>();
    this.all = supplies.map((supply) => new Candidates(supply, daemonSets, verdicts));
    this.zones = new Set(supplies.flatMap(({ zones = [] }) => zones));
  }

  place(workload: Workload): Placement {
    const claimant = this.all.find(({ supply }) => supply.claims?.(workload));
    const fits = new Map<Candidates, Fit>();
    const everyFit: Fit[] = [];
    const doubts: Reason[] = [];
    const refusals: (readonly [NodeSupply, () => string])[] = [];
    for (const candidates of claimant ? [claimant] : this.all.filter(({ supply }) => !supply.claims)) {
      for (const term of workload.terms) {
        const outcome = candidates.try(workload, term);
        if ("fit" in outcome) {
          const earlier = fits.get(candidates);
          if (earlier === undefined || byPrice(outcome.fit, earlier) < 0) fits.set(candidates, outcome.fit);
          everyFit.push(outcome.fit);
        } else if ("doubt" in outcome) doubts.push([candidates.supply, outcome.doubt]);
        else refusals.push([candidates.supply, outcome.refusal]);
      }
    }

    const cheapest = [...fits.values()].sort(byPrice);
    const answer = (schedulable: boolean | undefined, why: string): Placement => ({ schedulable, why, fits: cheapest });
    const { unmodelled, isPlacedOtherwise } = workload;
    if (isPlacedOtherwise || (unmodelled.length > 0 && fits.size + doubts.length > 0)) {
      return answer(undefined, `It uses ${unmodelled.join(" and ")}, which Keelson does not model.`);
    }
    if (workload.terms.length === 0)
      return answer(false, "Its required node affinity has no term that a node could match.");
    if (fits.size === 0) {
      if (doubts.length > 0) return answer(undefined, sentences(doubts));
      return answer(
        false,
        sentences(refusals.map(([supply, why]) => [supply, why()])) || "The cluster has no nodes for it.",
      );
    }

    const zones = workload.onePer === "zone" || workload.hasClaim ? zonesOf(everyFit) : undefined;
    const most = mostReplicas(workload, fits, zones);
    if (most < workload.replicas) {
      const apart = workload.onePer ? `, as each needs a ${workload.onePer} of its own` : "";
      const why = `There is room for at most ${most} of its ${workload.replicas} replicas in ${names(cheapest.map(({ supply }) => supply))}${apart}.`;
      return doubts.length > 0 ? answer(undefined, `${why} ${sentences(doubts)}`) : answer(false, why);
    }
    if (workload.onePer === "zone" && workload.replicas > 1 && zones === undefined) {
      return answer(
        undefined,
        `It needs ${count(workload.replicas, "zone")}, and the zones of its nodes are not known.`,
      );
    }
    if (workload.hasClaim && zones !== undefined && zones.size < this.zones.size) {
      return answer(undefined, `It can run only in ${some([...zones])}, and its volume may be in another zone.`);
    }
    return answer(true, `It fits ${names(cheapest.map(({ supply }) => supply))}.`);
  }
}

function byPrice(a: Fit, b: Fit): number {
  return (a.offer.price ?? Number.MAX_VALUE) - (b.offer.price ?? Number.MAX_VALUE);
}

function zonesOf(fits: readonly Fit[]): Set<string> | undefined {
  return fits.every(({ zones }) => zones) ? new Set(fits.flatMap(({ zones = [] }) => zones)) : undefined;
}

/** An upper bound on the replicas that can run at once. It stops counting once there is room for all. */
function mostReplicas(workload: Workload, fits: ReadonlyMap<Candidates, unknown>, zones?: ReadonlySet<string>): number {
  const { replicas, onePer, requests } = workload;
  let most = 0;
  for (const candidates of fits.keys()) {
    const { maxNodes = Infinity, limits = {} } = candidates.supply;
    const perNode = (): number => (onePer ? 1 : Math.max(...candidates.fitting(workload).map(({ pods }) => pods)));
    const byLimits = Object.entries(requests).map(([resource, amount]) =>
      Math.floor((limits[resource] ?? Infinity) / amount),
    );
    most += Math.min(maxNodes >= replicas ? replicas : maxNodes * perNode(), ...byLimits);
    if (most >= replicas) break;
  }
  return onePer === "zone" ? Math.min(most, zones?.size ?? most) : most;
}

function names(supplies: readonly NodeSupply[]): string {
  return [...groupBy(supplies, ({ kind }) => kind)]
    .map(([kind, all]) => `${kind}${all.length > 1 ? "s" : ""} ${some(all.map(({ name }) => name))}`)
    .join(" and ");
}

/** Says each reason once, with all the supplies that it holds for. */
function sentences(reasons: readonly Reason[]): string {
  const groups = [...groupBy(reasons, ([, reason]) => reason)];
  const shown = groups.slice(0, REASONS_SHOWN).map(([reason, all]) => {
    const supplies = [...new Set(all.map(([supply]) => supply))];
    const others = supplies.length > 1 ? ` The same holds for the ${names(supplies.slice(1))}.` : "";
    return `The ${names(supplies.slice(0, 1))} ${reason}.${others}`;
  });
  const rest = groups.length - shown.length;
  return [...shown, ...(rest > 0 ? [`The others have ${count(rest, "more reason")}.`] : [])].join(" ");
}
