import type { Rule } from "../../../../core";
import { GATEWAY_API, type Installed } from "../../../../kubernetes/installable";
import { describeObject, fixIn } from "../../../../kubernetes/objects/inventory";
import { ownsGatewayApi } from "../built-in";
import type { GkeObjectsSubject } from ".";

export const ownedCrd: Rule<GkeObjectsSubject> = {
  name: "gke/owned-crd",
  severity: "error",
  summary: "A chart or a group holds a CRD that GKE installs and manages itself.",
  *check({ inventory, autopilot, made }) {
    const owners = new Set<Installed>();
    for (const { crd, group, kind } of [...inventory.definitions().values()].flat()) {
      const isGateway = group === GATEWAY_API && ownsGatewayApi(autopilot, made);
      const isExperimental = crd.object.metadata.annotations?.[`${GATEWAY_API}/channel`] === "experimental";
      // Helm skips an existing CRD of the `crds` folder, so that is no clash. GKE still rejects the Gateway API's
      // experimental CRDs.
      const isOwned = isGateway
        ? isExperimental || (!crd.isInCrdsFolder && /^(Gateway(Class)?|HTTPRoute|ReferenceGrant)$/.test(kind))
        : group === "snapshot.storage.k8s.io" && !crd.isInCrdsFolder;
      if (!isOwned || owners.has(crd.owner) || inventory.yieldsCrd(crd, group)) continue;
      owners.add(crd.owner);
      yield {
        path: inventory.pathOf(crd),
        message: `GKE manages the CRDs of ${group} on this cluster, so the ${describeObject(crd)} could not be installed.`,
        fix: crd.isInCrdsFolder
          ? 'Set "skipCrds: true", and install its other CRDs apart.'
          : fixIn(crd, "Leave those CRDs out."),
      };
    }
  },
};
