import { isToken, type Rule } from "../../../../core";
import { isNewNetwork } from "../../../vpc/schema";
import { eachNodeGroup, type NewClusterSubject } from "../../rules/subject";

export const nodesSpanZones: Rule<NewClusterSubject> = {
  name: "eks/nodes-span-zones",
  severity: "error",
  summary: "A node group that must stay in one zone spans several.",
  check: eachNodeGroup(function* (group, { cluster: { network }, vpc }) {
    const isPlaced = group.efa && group.placementGroup !== false;
    const isReserved = group.capacityBlock !== undefined || group.capacityReservation?.startsWith("cr-");
    if (!isPlaced && !isReserved) return;
    // Subnets that are given by ID may share a zone.
    const zones = group.subnetIds ? [] : (group.zones ?? (isNewNetwork(network) ? network.zones : vpc?.zones) ?? []);
    if (isToken(zones) || zones.length < 2) return;
    yield {
      path: group.zones ? ["zones"] : [],
      message: `${isReserved ? "A capacity reservation" : "A cluster placement group"} lies in one zone, so nodes in the others would fail to launch.`,
      fix: 'Name that one zone in the group\'s "zones".',
    };
  }),
};
