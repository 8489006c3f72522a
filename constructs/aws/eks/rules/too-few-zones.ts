import { isToken, type Rule } from "../../../core";
import { isNewNetwork } from "../../vpc/schema";
import type { NewClusterSubject } from "./subject";

export const tooFewZones: Rule<NewClusterSubject> = {
  name: "eks/too-few-zones",
  severity: "error",
  summary: "The control plane has subnets in fewer than two zones.",
  *check({ cluster: { network }, vpc }) {
    const own = isNewNetwork(network) ? undefined : network;
    const places = vpc?.zones ?? own?.controlPlaneSubnetIds ?? own?.subnetIds;
    if (places === undefined || isToken(places) || new Set(places).size >= 2) return;
    const key = own?.controlPlaneSubnetIds ? "controlPlaneSubnetIds" : "subnetIds";
    yield {
      path: ["network", vpc ? "zones" : key],
      message: "EKS needs subnets in at least two zones.",
      fix: 'Add another. To keep nodes in one zone, give their group "zones" or "subnetIds".',
    };
  },
};
