// The chart that applies the CRDs of another chart's `crds` folder, and what tells whether a chart has one.
import { statSync } from "node:fs";
import { basename, dirname } from "node:path";
import { listFolder } from "../../core";

const NAME = "keelson-crds-folder";

// Its releases are never upgraded, so the version never changes.
const CHART = `apiVersion: v2
name: ${NAME}
description: Applies the CRDs in the crds folder of another chart, and keeps them when it is uninstalled.
version: 1.0.0
`;

// Helm skips a CRD that exists already, so charts can share one. This template also skips a CRD that another owner has
// installed.
const TEMPLATE = `{{- $seen := dict }}
{{- $installed := dict }}
{{- range .Values.crds }}
{{- $crd := fromYaml . }}
{{- if $crd.Error }}{{ fail (printf "A file in the crds folder of %s is not YAML: %s" $.Values.owner $crd.Error) }}{{ end }}
{{- $name := dig "metadata" "name" "" $crd }}
{{- $isCrd := eq (get $crd "kind") "CustomResourceDefinition" }}
{{- if and $isCrd (not (hasKey $seen $name)) (not (has $crd.spec.group $.Values.leftOut)) }}
{{- $_ := set $seen $name true }}
{{- $live := lookup "apiextensions.k8s.io/v1" $crd.kind "" $name }}
{{- $notes := dig "metadata" "annotations" dict $live }}
{{- $holder := printf "%s/%s" (get $notes "meta.helm.sh/release-namespace") (get $notes "meta.helm.sh/release-name") }}
{{- $owner := get $notes "keelson/crds-of" | default $holder }}
{{- $applies := or (not $live) (eq $owner $.Values.owner) }}

{{- if not $applies }}
{{- /* It is free if Helm made it from some chart's folder, or for a release that is gone. */}}
{{- $applies = $.Values.adopt }}
{{- range dig "metadata" "managedFields" list $live }}
{{- $applies = or $applies (regexMatch "^(terraform-provider-)?helm($|_)" .manager) }}
{{- end }}
{{- range without (list $holder $owner) "/" }}
{{- if not (hasKey $installed (dir .)) }}
{{- $names := list }}
{{- range (lookup "v1" "Secret" (dir .) "").items }}
{{- if eq .type "helm.sh/release.v1" }}{{ $names = append $names .metadata.labels.name }}{{ end }}
{{- end }}
{{- $_ := set $installed (dir .) $names }}
{{- end }}
{{- $applies = and $applies (not (has (base .) (get $installed (dir .)))) }}
{{- end }}
{{- $applies = and $applies (not (hasKey $notes "argocd.argoproj.io/tracking-id")) }}
{{- $applies = and $applies (not (dig "metadata" "labels" "addonmanager.kubernetes.io/mode" "" $live)) }}

{{- /* Another chart may have brought a newer one, or one of the Gateway API's other channel. */}}
{{- range $key, $ours := $crd.metadata.annotations }}
{{- $theirs := get $notes $key }}
{{- if and (hasSuffix "/channel" $key) $theirs }}{{ $applies = and $applies (eq $theirs $ours) }}{{ end }}
{{- $number := "^v?[0-9]+[.][0-9]+[.][0-9]+$" }}
{{- if and (hasSuffix "version" $key) (regexMatch $number (toString $ours)) (regexMatch $number $theirs) }}
{{- $applies = and $applies (semverCompare (printf "<=%s" $ours) $theirs) }}
{{- end }}
{{- end }}
{{- $versions := list }}
{{- range $crd.spec.versions }}{{ $versions = append $versions .name }}{{ end }}
{{- range dig "status" "storedVersions" list $live }}{{ $applies = and $applies (has . $versions) }}{{ end }}
{{- end }}

{{- if $applies }}
{{- $marks := dict "helm.sh/resource-policy" "keep" "keelson/crds-of" $.Values.owner }}
{{- $_ := set $crd.metadata "annotations" (merge $marks ($crd.metadata.annotations | default dict)) }}
{{- /* A template that is a hook is made anew, and a CRD's status is the server's. */}}
{{- $_ := unset $crd.metadata.annotations "helm.sh/hook" }}
---
{{ toJson (omit $crd "status") }}
{{- end }}
{{- end }}
{{- end }}
`;

export const CRDS_CHART = {
  name: NAME,
  /** How the names of its releases start. */
  prefix: "keelson-crds-",
  files: { "Chart.yaml": CHART, "templates/crds.yaml": TEMPLATE },
} as const;

/** The name of the chart that holds the CRDs of another chart's templates. */
export const KEPT_CRDS_CHART = "keelson-crds";

/** What a local chart has in `crds` folders, and the archives that may hold more. */
export function crdFiles(chart: string): { folder: string; files: string[] } {
  if (!statSync(chart).isDirectory()) return { folder: dirname(chart), files: [basename(chart)] };
  return { folder: chart, files: listFolder(chart).files.filter((file) => /(^|\/)crds\/|\.tgz$/.test(file)) };
}
