import { quote, type Rule } from "../../core";
import type { KarpenterSubject } from ".";

/** The statements that the module or Keelson puts in the controller's policy. */
export const TAKEN_SIDS = [
  "AllowScopedEC2InstanceAccessActions",
  "AllowScopedEC2LaunchTemplateAccessActions",
  "AllowScopedEC2InstanceActionsWithTags",
  "AllowScopedResourceCreationTagging",
  "AllowScopedResourceTagging",
  "AllowScopedDeletion",
  "AllowRegionalReadActions",
  "AllowSSMReadActions",
  "AllowPricingReadActions",
  "AllowZonalShiftReadActions",
  "AllowInterruptionQueueActions",
  "AllowPassingInstanceRole",
  "AllowScopedInstanceProfileCreationActions",
  "AllowScopedInstanceProfileTagActions",
  "AllowScopedInstanceProfileActions",
  "AllowInstanceProfileReadActions",
  "AllowUnscopedInstanceProfileListAction",
  "AllowAPIServerEndpointDiscovery",
  "AllowInterruptionQueueKey",
  "AllowSpotRoleCreation",
  "AllowNewerRegionalReadActions",
  "AllowPlacementGroupAccess",
  "AllowZonalShiftStatusReadOnly",
  "AllowPassingNodeClassRoles",
  "AllowNodeVolumeKeys",
  "AllowImageParameters",
];

export const duplicateSid: Rule<KarpenterSubject> = {
  name: "karpenter/duplicate-sid",
  severity: "error",
  summary: "Two statements of the controller's policy have one ID.",
  *check({ karpenter }) {
    const taken = new Set(TAKEN_SIDS);
    for (const [index, { sid }] of karpenter.policyStatements.entries()) {
      if (sid === undefined) continue;
      if (taken.has(sid)) {
        yield {
          path: ["policyStatements", index, "sid"],
          message: `The controller's policy already has a statement ${quote(sid)}, so the plan would fail.`,
          fix: "Choose another ID, or remove the key.",
        };
      }
      taken.add(sid);
    }
  },
};
