// The chart that carries plain objects. `kubernetes_manifest` cannot: it needs a kind's CRD while planning.
// The provider sees no edit to a local chart whose version stays the same, so raise the version with every edit.

const CHART = `apiVersion: v2
name: keelson-objects
description: Applies the objects in its values, unchanged.
version: 1.0.0
`;

// JSON rather than toYaml, because Helm trims each document and drops "<no value>", which would change text.
const TEMPLATE = `{{- range .Values.objects }}
{{- $json := toPrettyJson . }}
{{- /* YAML folds or drops these two characters unless they are escaped. */}}
{{- range list 133 65279 }}
{{- $json = replace (printf "%c" .) (printf "\\\\u%04x" .) $json }}
{{- end }}
---
{{ $json }}
{{- end }}
`;

export const OBJECTS_CHART = {
  name: "keelson-objects",
  files: { "Chart.yaml": CHART, "templates/objects.yaml": TEMPLATE },
} as const;
