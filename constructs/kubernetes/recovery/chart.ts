// The chart that clears one release's unfinished records. It needs no pod: Helm deletes whatever has a hook's name.
// The provider sees no edit to a local chart whose version stays the same, so raise the version with every edit.

const NAME = "keelson-recovery";

const CHART = `apiVersion: v2
name: ${NAME}
description: Clears the records that an unfinished attempt left of a release.
version: 1.1.0
`;

// The hooks come after the note, so that a recovery that is killed always leaves something for the next plan to find.
const TEMPLATE = `{{- $stem := printf "${NAME}-%.8s" (printf "%s/%s" .Release.Namespace .Values.release | sha256sum) }}
# Keeps the values findable once the records are gone, so that the next plan is empty.
apiVersion: v1
kind: Secret
metadata:
  name: {{ $stem }}
  labels: { owner: keelson, name: {{ quote .Values.release }}, status: recovered }
  annotations: { records: {{ quote .Values.records }} }

{{- $unfinished := list }}
{{- $wasDeployed := false }}
{{- range (lookup "v1" "Secret" .Release.Namespace "").items }}
{{- $labels := .metadata.labels | default dict }}
{{- if and (eq (get $labels "owner") "helm") (eq (get $labels "name") $.Values.release) }}
{{- $wasDeployed = or $wasDeployed (eq $labels.status "deployed") }}
{{- /* A record that has changed since the plan belongs to a run that was alive. */}}
{{- if has (printf "%s/%s" .metadata.name .metadata.resourceVersion) (splitList " " $.Values.records) }}
{{- $unfinished = append $unfinished . }}
{{- end }}
{{- else if and (eq (get $labels "owner") "helm") (hasPrefix $stem (get $labels "name")) (ne $labels.name $.Release.Name) }}
---
# What a killed recovery left of itself.
apiVersion: v1
kind: Secret
metadata:
  name: {{ .metadata.name }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}

{{- range $unfinished }}
{{- $status := .metadata.labels.status }}
{{- /* A failed install's record stays: only it tells Helm which objects were made. */}}
{{- if or (ne $status "failed") $wasDeployed }}
---
apiVersion: v1
kind: Secret
metadata:
  name: {{ .metadata.name }}
  annotations:
    helm.sh/hook: post-install,post-upgrade
{{- if eq $status "uninstalling" }}
    helm.sh/hook-delete-policy: before-hook-creation
  # Put back with the one label that Helm will upgrade from.
  labels: {{ toJson (set .metadata.labels "status" "deployed") }}
type: {{ .type }}
data: {{ toJson .data }}
{{- else }}
    helm.sh/hook-delete-policy: before-hook-creation,hook-succeeded
{{- end }}
{{- end }}
{{- end }}
`;

export const RECOVERY_CHART = {
  name: NAME,
  files: { "Chart.yaml": CHART, "templates/records.yaml": TEMPLATE },
} as const;
