// Kinds that many charts can render, and whose CRDs come from elsewhere.
export const MONITORING = "monitoring.coreos.com";
export const GATEWAY_API = "gateway.networking.k8s.io";

export const SERVICE_MONITOR = { group: MONITORING, kind: "ServiceMonitor" };
export const POD_MONITOR = { group: MONITORING, kind: "PodMonitor" };
export const PROMETHEUS_RULE = { group: MONITORING, kind: "PrometheusRule" };
export const CERTIFICATE = { group: "cert-manager.io", kind: "Certificate" };
export const HTTP_ROUTE = { group: GATEWAY_API, kind: "HTTPRoute" };
