// How an EKS cluster's add-ons and node groups follow its control plane.
import { minorsBehind, quote, type PlannedStep } from "../../core";
import { CORE_ADDONS, listedAddons } from "./addons/schema";
import { isAutoModeOnly } from "./facts";
import { hasCustomImage } from "./node-groups/images";
import type { NewClusterSpec } from "./schema";

/** Moves the control plane alone. Each node group is held at its version, to be moved in a step of its own. */
export function controlPlaneStep(spec: NewClusterSpec, next: string): PlannedStep {
  const groups = Object.entries(spec.nodeGroups);
  const held = groups.filter(([, group]) => !hasCustomImage(group));
  const pinned = listedAddons(spec.eksAddons).filter(
    ([name, { version }]) => name !== "kube-proxy" && version?.startsWith("v"),
  );
  return {
    why: `The control plane moves to ${next}.${held.length > 0 ? " The node groups stay where they are." : ""}`,
    edits: [
      [["kubernetesVersion"], next],
      ...held
        .filter(([, group]) => group.kubernetesVersion === undefined)
        .map(([name]) => [["nodeGroups", name, "kubernetesVersion"], spec.kubernetesVersion] as const),
      // With no group held back, nothing in the file would show that the add-ons are still to move.
      ...(held.length === 0 ? addonEdits(spec, next, true) : []),
    ],
    rollsNodes: Boolean(spec.autoMode),
    notes: [
      ...groups
        .filter(([, group]) => hasCustomImage(group))
        .map(([name]) => `The node group ${quote(name)} has an image of its own. Give it one for ${next} afterwards.`),
      ...pinned.map(
        ([name]) =>
          `${quote(name)} is pinned. Check it with "aws eks describe-addon-versions --kubernetes-version ${next} --addon-name ${name}".`,
      ),
      ...(Object.keys(spec.fargateProfiles).length > 0
        ? ["Restart the pods on Fargate afterwards, to move their kubelets."]
        : []),
    ],
  };
}

/** The next part that is behind the control plane: the add-ons, and then each node group. */
export function catchUpStep(spec: NewClusterSpec): PlannedStep | undefined {
  const { kubernetesVersion: current } = spec;
  const lagging = Object.entries(spec.nodeGroups).find(
    ([, { kubernetesVersion = current }]) => minorsBehind(kubernetesVersion, current) > 0,
  );
  const edits = addonEdits(spec, current, lagging !== undefined);
  if (edits.length > 0) {
    return {
      why: `The EKS add-ons move to EKS's default versions for ${current}, and follow the cluster from now on.`,
      edits,
    };
  }
  if (lagging === undefined) return undefined;
  const [name, { releaseVersion }] = lagging;
  const keys = ["kubernetesVersion", ...(releaseVersion === undefined ? [] : ["releaseVersion"])];
  return {
    why: `The node group ${quote(name)} moves to ${current}.`,
    edits: keys.map((key) => [["nodeGroups", name, key], undefined]),
    rollsNodes: true,
    notes:
      releaseVersion === undefined ? [] : ["The group gets the newest image release. Pin that one again afterwards."],
  };
}

/** An add-on without a version keeps the one that it started with. Only a pinned kube-proxy shows how old it is. */
function addonEdits(spec: NewClusterSpec, version: string, isUpgrading: boolean): PlannedStep["edits"] {
  const names = new Set([...(isAutoModeOnly(spec) ? [] : CORE_ADDONS), ...Object.keys(spec.eksAddons)]);
  const isBehind = (name: string): boolean => {
    const addon = spec.eksAddons[name];
    if (addon === false) return false;
    if (addon?.version === undefined) return isUpgrading;
    return name === "kube-proxy" && addon.version.startsWith("v") && minorsBehind(addon.version, version) > 0;
  };
  return [...names].filter(isBehind).map((name) => [["eksAddons", name, "version"], "default"]);
}
