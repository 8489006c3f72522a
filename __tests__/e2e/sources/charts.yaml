# The charts that the tests install or render. It is only pulled, never applied. docs/contributing/testing.md has the command.
version: 1
clusters:
  catalogue:
    kind: kubernetes
    releases:
      argo-cd: { repository: "https://argoproj.github.io/argo-helm", chart: argo-cd, version: 10.1.1 }
      argo-workflows: { repository: "https://argoproj.github.io/argo-helm", chart: argo-workflows, version: 1.0.18 }
      aws-ebs-csi-driver: { repository: "https://kubernetes-sigs.github.io/aws-ebs-csi-driver", chart: aws-ebs-csi-driver, version: 2.64.0 }
      aws-efa-device-plugin: { repository: "https://aws.github.io/eks-charts", chart: aws-efa-k8s-device-plugin, version: v0.5.30 }
      aws-for-fluent-bit: { repository: "https://aws.github.io/eks-charts", chart: aws-for-fluent-bit, version: 0.2.0 }
      aws-load-balancer-controller: { repository: "https://aws.github.io/eks-charts", chart: aws-load-balancer-controller, version: 3.5.0 }
      aws-node-termination-handler: { repository: "oci://public.ecr.aws/aws-ec2/helm", chart: aws-node-termination-handler, version: 0.27.6 }
      cert-manager: { repository: "oci://quay.io/jetstack/charts", chart: cert-manager, version: v1.21.1 }
      cluster-autoscaler: { repository: "https://kubernetes.github.io/autoscaler", chart: cluster-autoscaler, version: 9.59.0 }
      envoy-gateway: { repository: "oci://docker.io/envoyproxy", chart: gateway-helm, version: v1.9.0 }
      external-dns: { repository: "https://kubernetes-sigs.github.io/external-dns", chart: external-dns, version: 1.21.1 }
      external-secrets: { repository: "https://charts.external-secrets.io", chart: external-secrets, version: 2.9.0 }
      ingress-nginx: { repository: "https://kubernetes.github.io/ingress-nginx", chart: ingress-nginx, version: 4.15.1 }
      keda: { repository: "https://kedacore.github.io/charts", chart: keda, version: 2.20.2 }
      kube-prometheus-stack: { repository: "https://prometheus-community.github.io/helm-charts", chart: kube-prometheus-stack, version: 88.5.3 }
      metrics-server: { repository: "https://kubernetes-sigs.github.io/metrics-server", chart: metrics-server, version: 3.13.1 }
      nvidia-device-plugin: { repository: "https://nvidia.github.io/k8s-device-plugin", chart: nvidia-device-plugin, version: 0.20.0 }
      prometheus-operator-crds: { repository: "https://prometheus-community.github.io/helm-charts", chart: prometheus-operator-crds, version: 31.0.1 }
      snapshot-controller: { repository: "https://piraeus.io/helm-charts", chart: snapshot-controller, version: 5.2.0 }
      velero: { repository: "https://vmware-tanzu.github.io/helm-charts", chart: velero, version: 12.1.0 }
      # The version that an upgrade starts from.
      envoy-gateway-old: { repository: "oci://docker.io/envoyproxy", chart: gateway-helm, version: v1.7.0 }

  karpenter:
    kind: kubernetes
    releases:
      karpenter-1-6-3: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter, version: 1.6.3 }
      karpenter-crd-1-6-3: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter-crd, version: 1.6.3 }
      karpenter-1-12-0: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter, version: 1.12.0 }
      karpenter-crd-1-12-0: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter-crd, version: 1.12.0 }
      karpenter-1-13-0: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter, version: 1.13.0 }
      karpenter-crd-1-13-0: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter-crd, version: 1.13.0 }
      karpenter-1-14-0: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter, version: 1.14.0 }
      karpenter-crd-1-14-0: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter-crd, version: 1.14.0 }
      karpenter-1-14-1: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter, version: 1.14.1 }
      karpenter-crd-1-14-1: { repository: "oci://public.ecr.aws/karpenter", chart: karpenter-crd, version: 1.14.1 }

  cluster-api:
    kind: kubernetes
    releases:
      cloud-controller: { repository: "https://kubernetes.github.io/cloud-provider-aws", chart: aws-cloud-controller-manager, version: 0.0.11 }
      calico-3-31: { repository: "https://docs.tigera.io/calico/charts", chart: tigera-operator, version: v3.31.7 }
      calico-3-32: { repository: "https://docs.tigera.io/calico/charts", chart: tigera-operator, version: v3.32.1 }
      calico-crds: { repository: "https://docs.tigera.io/calico/charts", chart: crd.projectcalico.org.v1, version: v3.32.1 }
      cluster-0-11-1: { repository: "https://openinfradev.github.io/helm-repo", chart: cluster-api-aws, version: 0.11.1 }
      cluster-0-11-2: { repository: "https://openinfradev.github.io/helm-repo", chart: cluster-api-aws, version: 0.11.2 }

  popular:
    kind: kubernetes
    releases:
      argo-rollouts: { repository: "https://argoproj.github.io/argo-helm", chart: argo-rollouts, version: 2.41.0 }
      cloudnative-pg: { repository: "https://cloudnative-pg.github.io/charts", chart: cloudnative-pg, version: 0.29.0 }
      descheduler: { repository: "https://kubernetes-sigs.github.io/descheduler", chart: descheduler, version: 0.36.0 }
      fluent-bit: { repository: "https://fluent.github.io/helm-charts", chart: fluent-bit, version: 0.58.1 }
      flux2: { repository: "https://fluxcd-community.github.io/helm-charts", chart: flux2, version: 2.18.3 }
      gatekeeper: { repository: "https://open-policy-agent.github.io/gatekeeper/charts", chart: gatekeeper, version: 3.23.0 }
      grafana: { repository: "https://grafana-community.github.io/helm-charts", chart: grafana, version: 12.11.1 }
      harbor: { repository: "https://helm.goharbor.io", chart: harbor, version: 1.19.1 }
      jenkins: { repository: "https://charts.jenkins.io", chart: jenkins, version: 5.9.53 }
      nats: { repository: "https://nats-io.github.io/k8s/helm/charts", chart: nats, version: 2.14.2 }
      opentelemetry-collector: { repository: "https://open-telemetry.github.io/opentelemetry-helm-charts", chart: opentelemetry-collector, version: 0.170.0 }
      podinfo: { repository: "https://stefanprodan.github.io/podinfo", chart: podinfo, version: 6.14.1 }
      prometheus-adapter: { repository: "https://prometheus-community.github.io/helm-charts", chart: prometheus-adapter, version: 5.3.0 }
      prometheus-blackbox-exporter: { repository: "https://prometheus-community.github.io/helm-charts", chart: prometheus-blackbox-exporter, version: 11.17.2 }
      prometheus-node-exporter: { repository: "https://prometheus-community.github.io/helm-charts", chart: prometheus-node-exporter, version: 4.56.1 }
      redis-ha: { repository: "https://dandydeveloper.github.io/charts", chart: redis-ha, version: 4.39.0 }
      reloader: { repository: "https://stakater.github.io/stakater-charts", chart: reloader, version: 2.2.16 }
      sealed-secrets: { repository: "https://bitnami-labs.github.io/sealed-secrets", chart: sealed-secrets, version: 2.18.5 }
      tempo: { repository: "https://grafana-community.github.io/helm-charts", chart: tempo, version: 2.2.4 }
      traefik: { repository: "https://traefik.github.io/charts", chart: traefik, version: 41.3.0 }
      vault: { repository: "https://helm.releases.hashicorp.com", chart: vault, version: 0.34.1 }
