# A running cluster with DNS, certificates, secrets and snapshots, each operator limited to what is named here.
version: 1

clusters:
  shop:
    kind: eks
    existing: true
    region: eu-west-1
    kubernetesVersion: "1.36"
    addons:
      aws-load-balancer-controller: {}
      aws-ebs-csi-driver:
        kmsKeyArn: arn:aws:kms:eu-west-1:111122223333:key/1234abcd-12ab-34cd-56ef-1234567890ab
        snapshots: true
      aws-node-termination-handler: {}
      argo-workflows: {}
      cert-manager:
        zones: [Z0123456789ABC]
      external-dns:
        zones: [Z0123456789ABC]
        domains: [shop.example.com]
      external-secrets:
        identity: irsa
        secrets: [shop/*]
        parameters: [/shop/*]
      ingress-nginx:
        scheme: internet-facing
      metrics-server:
        values: { replicas: 2 }
    workloadRoles:
      uploads:
        namespace: shop
        statements:
          - actions: [s3:GetObject, s3:PutObject]
            resources: [arn:aws:s3:::shop-uploads/*]
    waivers:
      - rule: addons/retired
        path: addons.ingress-nginx
        reason: The old storefront's Ingresses use NGINX annotations.
