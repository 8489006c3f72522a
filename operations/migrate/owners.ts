// Which cluster each resource goes with, when no key of the fleet file has taken it.
import { closure, groupBy } from "../../constructs/core";
import type { StateResource } from "../../constructs/terraform/migration";
import { aliasOf } from "./blocks";
import { importIdOf, NETWORK, NO_IMPORT } from "./carried-types";
import { isData, type ClusterDraft, type StateInventory } from "./draft";
import type { Links } from "./links";
import { attributeMarks } from "./state";

/** Gives each of `rest` its cluster, or the reason why it stays. */
export function ownersOf(
  rest: readonly StateResource[],
  drafts: readonly ClusterDraft[],
  { inventory, links, leaveNetwork }: { inventory: StateInventory; links: Links; leaveNetwork: boolean },
): Map<StateResource, ClusterDraft | string> {
  const needs = (from: readonly StateResource[]): Set<StateResource> => closure(from, (one) => links.targetsOf(one));
  const draftOf = (cluster: StateResource): ClusterDraft | undefined => drafts.find((one) => one.cluster === cluster);

  // A cluster has what it needs, and then what points at something that it alone has.
  const claims = new Map(inventory.clusters.map((one) => [one, needs(draftOf(one)?.taken ?? [one])]));
  const claimants = (one: StateResource): StateResource[] =>
    inventory.clusters.filter((cluster) => claims.get(cluster)?.has(one));
  for (let isGrowing = claims.size > 1; isGrowing;) {
    isGrowing = false;
    for (const one of rest.filter((resource) => claimants(resource).length === 0)) {
      const needed = [...needs([one])];
      const [cluster, other] = new Set(needed.map(claimants).flatMap((all) => (all.length === 1 ? all : [])));
      if (cluster === undefined || other !== undefined) continue;
      for (const resource of needed) claims.get(cluster)?.add(resource);
      isGrowing = true;
    }
  }

  const staying = rest.filter(
    (one) =>
      NETWORK.test(one.type) &&
      (leaveNetwork || [...needs([one])].some((part) => NETWORK.test(part.type) && claimants(part).length > 1)),
  );
  const hasMoved = new Set(drafts.flatMap(({ taken }) => taken.map((one) => inventory.placeOf(one))));
  const modules = new Set(staying.map((one) => inventory.placeOf(one)).filter((place) => !hasMoved.has(place)));
  const network = needs([...staying, ...rest.filter((one) => modules.has(inventory.placeOf(one)))]);

  // A route or a rule has no ARN, and is in the account of what else its provider made.
  const providerOf = ({ state, provider }: StateResource): string => `${state} ${provider}`;
  const accounts = new Map(
    [...groupBy([...rest, ...drafts.map(({ cluster }) => cluster)], providerOf)].map(([provider, all]) => [
      provider,
      all.map(accountOf).find(Boolean),
    ]),
  );

  const ownerOf = (one: StateResource): ClusterDraft | string => {
    if (network.has(one))
      return leaveNetwork ? "It is part of the network." : "It is part of a network that several clusters share.";
    const isOnCluster = /^(kubernetes|kubectl|helm)_/.test(one.type);
    const beside = inventory.clustersIn(one.state);
    const found = isOnCluster ? inventory.hostsOf(one) : claims.size > 1 ? claimants(one) : [];
    const [cluster, other] = found.length > 0 || isOnCluster ? found : beside.length > 0 ? beside : inventory.clusters;
    const draft = cluster && other === undefined ? draftOf(cluster) : undefined;
    const why = inventory.left.get(one);
    if (draft === undefined) return why ?? "It belongs to no one cluster that moves.";
    const obstacle = obstacleTo(one, draft, inventory, accounts.get(providerOf(one)));
    return obstacle === undefined ? draft : (why ?? obstacle);
  };
  return new Map(rest.map((one) => [one, ownerOf(one)]));
}

function obstacleTo(
  one: StateResource,
  { cluster, settings }: ClusterDraft,
  inventory: StateInventory,
  providersAccount?: string,
): string | undefined {
  const [provider] = one.type.split("_");
  if (one.isTainted || inventory.isCluster(one)) return "It cannot be taken over as it is.";
  if (attributeMarks(one.type) === undefined || one.type === "kubernetes_manifest")
    return "Keelson cannot write a resource of this type.";
  if (NO_IMPORT.test(one.type)) return "Its provider cannot import it.";
  if (importIdOf(one) === "") return "The state does not show its import ID.";
  if (provider === "kubernetes") return undefined;
  if (provider !== cluster.type.replace(/^data\.|_.*/g, "")) return "It is in another cloud than the cluster.";
  if (isData(cluster) && NETWORK.test(one.type)) return "It is part of the network of a cluster that stays.";
  const account = accountOf(one) ?? providersAccount ?? settings.accountId;
  const isElsewhere =
    account !== settings.accountId || (accountOf(one) === undefined && aliasOf(one) !== aliasOf(cluster));
  return isElsewhere ? "It has another provider than the cluster, and perhaps another account." : undefined;
}

function accountOf({ values }: StateResource): string | undefined {
  return /^arn:(?:[^:]*:){3}(\d+):/.exec(String(values.arn))?.[1];
}
