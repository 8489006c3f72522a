import { DataHelmTemplate } from "@cdktf/provider-helm/lib/data-helm-template";
import { Release } from "@cdktf/provider-helm/lib/release";
import { Fn } from "cdktf";
import type { Construct } from "constructs";
import { shorten, type AnyMap } from "../../core";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { addStackFiles } from "../../terraform/stack-files.construct";
import { ASSUMED_KUBERNETES } from "./chart";
import { KEPT_CRDS_CHART } from "./crds";
import { installation } from "./installation.construct";
import { RELEASE_NAME_LIMIT } from "./schema";

// The provider sees no edit to a local chart whose version stays the same, so raise the version with every edit.
const CHART = `apiVersion: v2
name: ${KEPT_CRDS_CHART}
description: Installs the CRDs of another chart, and keeps them when it is uninstalled.
version: 1.0.0
`;

// This release always takes ownership, because the chart's own release may hold the CRDs. Taking them from any other
// owner needs `adopt`.
const TEMPLATE = `{{- range regexSplit "(?m)^---$" .Values.manifest -1 }}
{{- $crd := fromYaml . }}
{{- if eq (get $crd "kind") "CustomResourceDefinition" }}
{{- $live := lookup $crd.apiVersion $crd.kind "" $crd.metadata.name }}
{{- $owner := dig "metadata" "annotations" "meta.helm.sh/release-name" "" $live }}
{{- if and $live (not $.Values.adopt) (not (has $owner (list $.Values.release $.Release.Name))) }}
{{- fail (printf "Something else installed the CRD %s. Set adopt: true to take it over." $crd.metadata.name) }}
{{- end }}
---
{{ toPrettyJson (merge $crd (dict "metadata" (dict "annotations" (dict "helm.sh/resource-policy" "keep")))) }}
{{- end }}
{{- end }}
`;

interface KeptCrdsProps extends Pick<ComponentProps, "dependsOn"> {
  /** The release that leaves its CRDs to this one. */
  readonly release: { name: string; namespace: string; timeout: string; adopt: boolean };
  readonly chart: { repository: string; name: string; version: string };
  readonly values: AnyMap;
}

/** Installs the CRDs that a chart templates and cannot mark to keep. Deleting a CRD deletes every object of its kind. */
export class KeptCrds extends Component {
  constructor(scope: Construct, id: string, { release, chart, values, dependsOn }: KeptCrdsProps) {
    super(scope, id, { dependsOn });
    // The whole chart: `show_only` drops a document that follows two separators in a row.
    const { manifest } = this.add(DataHelmTemplate, "", {
      name: release.name,
      namespace: release.namespace,
      repository: chart.repository,
      chart: chart.name,
      version: chart.version,
      kubeVersion: ASSUMED_KUBERNETES,
      values: [this.helmValues("values", values)],
    });
    const name = shorten(`${release.name}-crds`, RELEASE_NAME_LIMIT);
    this.add(Release, "", {
      ...installation(this, { ...release, name, adopt: true, createNamespace: true, wait: true }),
      chart: addStackFiles(this, KEPT_CRDS_CHART, { "Chart.yaml": CHART, "templates/crds.yaml": TEMPLATE }),
      values: [Fn.jsonencode({ manifest, release: release.name, adopt: release.adopt })],
    });
  }
}
