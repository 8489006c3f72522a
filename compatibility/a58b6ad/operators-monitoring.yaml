# A cluster with monitoring, logs, backups and a Gateway. Keelson installs the CRDs before whatever needs them.
version: 1

clusters:
  shop:
    kind: eks
    existing: true
    region: eu-west-1
    kubernetesVersion: "1.36"

    addons:
      kube-prometheus-stack: { retention: 15d }
      aws-for-fluent-bit: { retentionDays: 14 }
      aws-load-balancer-controller: {}
      envoy-gateway: { scheme: internet-facing }
      keda: { queues: ["arn:aws:sqs:eu-west-1:111122223333:shop-jobs"] }
      velero: { bucket: example-shop-backups }

    manifests:
      gateway:
        objects:
          - apiVersion: gateway.networking.k8s.io/v1
            kind: GatewayClass
            metadata: { name: envoy }
            spec: { controllerName: gateway.envoyproxy.io/gatewayclass-controller }
          - apiVersion: gateway.networking.k8s.io/v1
            kind: Gateway
            metadata: { name: web }
            spec:
              gatewayClassName: envoy
              listeners: [{ name: http, protocol: HTTP, port: 80 }]
