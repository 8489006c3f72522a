import { Release, type ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import {
  DataKubernetesResources,
  type DataKubernetesResourcesConfig,
} from "@cdktf/provider-kubernetes/lib/data-kubernetes-resources";
import { Aspects, Lazy, TerraformResource, TerraformStack } from "cdktf";
import type { Construct } from "constructs";
import { isToken } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { addStackFiles } from "../../terraform/stack-files.construct";
import { expression } from "../../terraform/text.construct";
import { RECOVERY_CHART } from "./chart";

export type ReleaseRecoveryProps = Pick<
  ComponentProps<{ records: DataKubernetesResourcesConfig; release: ReleaseConfig }>,
  "providers" | "transform"
>;

/** Helm's unfinished records, and the note that the last recovery left. */
const STATUSES = "failed,pending-install,pending-upgrade,pending-rollback,uninstalling,recovered";

// Terraform code for one release, whose records and note are `each.value`.
const UNFINISHED = `[for one in each.value : "\${one.metadata.name}/\${one.metadata.resourceVersion}" if one.metadata.labels.owner == "helm"]`;
const NOTED = `join("", [for one in each.value : one.metadata.annotations.records if one.metadata.labels.owner == "keelson"])`;
const RECORDS = `length(setsubtract(${UNFINISHED}, split(" ", ${NOTED}))) > 0 ? join(" ", ${UNFINISHED}) : ${NOTED}`;

/**
 * Lets an apply go on after a Helm release was killed, failed or was half uninstalled. It covers each release in its
 * stack that has a literal name and namespace and the same Helm provider, and installs nothing until a plan finds such
 * a one. It needs the Kubernetes provider, and a cluster that exists when the stack is planned.
 */
export class ReleaseRecovery extends Component {
  /** The `helm_release` resource, which has an instance for each release that has needed one. */
  readonly release: Release;
  private readonly namesByNamespace = new Map<string, Set<string>>();

  constructor(scope: Construct, id: string, props: ReleaseRecoveryProps = {}) {
    super(scope, id, props);
    const records = this.add(
      DataKubernetesResources,
      "records",
      {
        apiVersion: "v1",
        kind: "Secret",
        namespace: expression("each.key"),
        labelSelector: `owner in (helm,keelson),status in (${STATUSES}),name in (${expression("each.value")})`,
      },
      props.transform?.records,
    );
    records.addOverride("for_each", Lazy.anyValue({ produce: () => this.nameLists() }));

    const found = `flatten(values(data.kubernetes_resources.${records.friendlyUniqueId})[*].objects)`;
    const byRelease = `{ for one in ${found} : "\${one.metadata.namespace}/\${one.metadata.labels.name}" => one... }`;
    const trigger = this.add(TerraformResource, "recovery", { terraformResourceType: "terraform_data" });
    trigger.addOverride("for_each", expression(byRelease));
    trigger.addOverride("input", expression(RECORDS));

    // Nothing would unlock a recovery that was itself killed. So each is a new release, whose name no other has had.
    const stamp = 'formatdate("YYYYMMDDhhmmss", plantimestamp())';
    this.release = this.add(
      Release,
      "recovery",
      {
        name: `${RECOVERY_CHART.name}-${expression("substr(sha256(each.key), 0, 8)")}-${expression(stamp)}`,
        namespace: expression('split("/", each.key)[0]'),
        chart: addStackFiles(this, RECOVERY_CHART.name, RECOVERY_CHART.files),
        values: [expression(`jsonencode({ release = split("/", each.key)[1], records = ${RECORDS} })`)],
        takeOwnership: true,
        maxHistory: 1,
        lifecycle: {
          ignoreChanges: ["name"],
          replaceTriggeredBy: [`terraform_data.${trigger.friendlyUniqueId}[each.key]`],
        },
      },
      props.transform?.release,
    );
    this.release.addOverride("for_each", expression(byRelease));
    Aspects.of(TerraformStack.of(this)).add({ visit: (one) => one instanceof Release && this.cover(one) });
  }

  private cover(release: Release): void {
    const { nameInput: name = "", namespaceInput: namespace = "default", provider, dependsOn = [] } = release;
    if (isToken(name) || isToken(namespace) || provider?.alias !== this.release.provider?.alias) return;
    this.namesByNamespace.set(namespace, (this.namesByNamespace.get(namespace) ?? new Set<string>()).add(name));
    const recovery = `helm_release.${this.release.friendlyUniqueId}`;
    release.dependsOn = [...new Set([...dependsOn, recovery])];
    if (release.setListInput !== undefined || "set_list" in release["rawOverrides"]) return;
    // The provider fails an update in which only the status changes. Helm drops a value that has no name.
    const attempt = `[{ name = "", value = [sha256(${recovery}["${namespace}/${name}"].values[0])] }]`;
    release.addOverride("set_list", expression(`try(${attempt}, null)`));
  }

  private nameLists(): Record<string, string> | string {
    // CDKTF would drop an empty map.
    if (this.namesByNamespace.size === 0) return expression("{}");
    return Object.fromEntries(
      [...this.namesByNamespace].map(([namespace, names]) => [namespace, [...names].sort().join()]),
    );
  }
}
