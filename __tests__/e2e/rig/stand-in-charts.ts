import { cpSync, existsSync, mkdirSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { stringify } from "yaml";
import { serveChart } from "./internet";
import { tempFolder } from "./resources";
import { sourcePath, upstreamPath } from "./sources";

const STAND_IN_CONTROLLER = `apiVersion: v1
kind: ServiceAccount
metadata:
  name: {{ .Values.serviceAccount.name | default .Release.Name }}
  annotations: {{ toJson .Values.serviceAccount.annotations }}
---
apiVersion: apps/v1
kind: Deployment
metadata:
  name: {{ .Release.Name }}
  labels: { app.kubernetes.io/version: {{ .Chart.Version }} }
spec:
  replicas: {{ .Values.replicas }}
  strategy: {{ toJson .Values.strategy }}
  selector: { matchLabels: { app.kubernetes.io/name: karpenter } }
  template:
    metadata: { labels: { app.kubernetes.io/name: karpenter } }
    spec:
      serviceAccountName: {{ .Values.serviceAccount.name | default .Release.Name }}
      {{- $pods := dict "matchLabels" (dict "app.kubernetes.io/name" "karpenter") }}
      {{- $apart := .Values.affinity.podAntiAffinity.requiredDuringSchedulingIgnoredDuringExecution }}
      {{- range concat $apart .Values.topologySpreadConstraints }}{{ $_ := set . "labelSelector" $pods }}{{ end }}
      {{- range tuple "nodeSelector" "affinity" "tolerations" "topologySpreadConstraints" "priorityClassName" }}
      {{ . }}: {{ toJson (get $.Values .) }}
      {{- end }}
      containers:
        - name: controller
          image: {{ .Values.controller.image.repository }}:{{ .Values.controller.image.tag }}
          resources: {{ toJson .Values.controller.resources }}
          env: [{ name: INTERRUPTION_QUEUE, value: {{ quote .Values.settings.interruptionQueue }} }]
`;

/** Writes a chart with these templates, by file name, and gives its folder. */
export function makeChart(name: string, version: string, templates: Record<string, string> = {}) {
  const folder = tempFolder("chart");
  mkdirSync(join(folder, "templates"));
  writeFileSync(join(folder, "Chart.yaml"), stringify({ apiVersion: "v2", name, version }));
  for (const [file, text] of Object.entries(templates)) writeFileSync(join(folder, "templates", file), text);
  return folder;
}

/** Where KEELSON_SOURCES lacks Karpenter's charts, serves stand-ins: upstream's CRDs, and a Deployment placed as the real one is. */
export async function serveKarpenterCharts(...versions: string[]) {
  for (const version of versions.filter((one) => !existsSync(sourcePath(`charts/karpenter-${one}`)))) {
    const crds = makeChart("karpenter-crd", version);
    cpSync(upstreamPath("crds/karpenter-1.14.1"), join(crds, "templates"), { recursive: true });
    await serveChart(crds);

    const controller = makeChart("karpenter", version, { "controller.yaml": STAND_IN_CONTROLLER });
    cpSync(upstreamPath("charts/karpenter-1.14.1/values.yaml"), join(controller, "values.yaml"));
    await serveChart(controller);
  }
}
