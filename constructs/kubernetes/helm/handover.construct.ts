import { Release } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import { isToken, mapLeaves, shortHash } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { addStackFiles } from "../../terraform/stack-files.construct";
import type { KubernetesObject } from "../fields";
import { HANDOVER_CHART } from "./chart";

interface HandoverProps extends Pick<ComponentProps, "dependsOn"> {
  readonly from: readonly Release[];
  readonly to: Release;
  /** All that `to` holds. */
  readonly objects: readonly KubernetesObject[];
}

/**
 * Moves objects between groups of manifests. An upgrade deletes an object that has left its release, unless the live
 * one says to keep it. So one release marks the objects before the groups change, and another unmarks them afterwards.
 */
export class Handover extends Component {
  constructor(scope: Construct, id: string, { from, to, objects, dependsOn }: HandoverProps) {
    super(scope, id, { dependsOn });
    const names = isToken(objects)
      ? []
      : objects.map(({ kind, metadata }) => [kind, metadata.namespace, metadata.name]);
    const known = mapLeaves([this.address([]), names], (leaf) => (isToken(leaf) ? "" : leaf));
    const hash = shortHash(JSON.stringify(known));
    const step = (name: "hold" | "release", after: Release[]): Release => {
      const release = this.add(Release, [name, hash], {
        name: `${HANDOVER_CHART.name}-${hash}-${name}`,
        namespace: "kube-system",
        chart: addStackFiles(this, HANDOVER_CHART.name, HANDOVER_CHART.files),
        takeOwnership: true,
        upgradeInstall: true,
        disableOpenapiValidation: true,
        wait: false,
        setWoRevision: 1,
        provider: to.provider,
        dependsOn: after,
        // Helm patches an adopted custom resource only on install. So this release is never upgraded: other objects get
        // a new one.
        lifecycle: { ignoreChanges: "all" },
      });
      release.values = [...(to.valuesInput ?? []), JSON.stringify({ step: name, namespace: to.namespaceInput })];
      return release;
    };

    const groups = [...from, to];
    const hold = `helm_release.${step("hold", []).friendlyUniqueId}`;
    for (const group of groups) group.dependsOn = [...(group.dependsOn ?? []), hold];
    to.takeOwnership = true;
    step("release", groups);
  }
}
