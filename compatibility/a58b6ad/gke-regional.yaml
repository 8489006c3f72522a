# A regional GKE cluster with a private endpoint, reached through its DNS name as a service account.
version: 1

backend:
  gcs: { bucket: example-terraform-state }

clusters:
  ledger:
    kind: gke
    project: example-project
    location: europe-west4
    zones: [europe-west4-a, europe-west4-b, europe-west4-c]
    impersonateServiceAccount: deploy@example-project.iam.gserviceaccount.com
    enableApis: true
    releaseChannel: STABLE
    maintenance:
      start: "22:00"
      duration: 8h
      days: [friday, saturday]
      exclusions:
        year-end: { start: "2026-12-20T00:00:00Z", end: "2027-01-03T00:00:00Z", scope: NO_MINOR_UPGRADES }
    endpoint: { public: false, dns: true }
    authorizedNetworks: [10.0.0.0/8]
    network:
      cidr: 10.50.0.0/22
      podCidr: 10.52.0.0/16
      serviceCidr: 10.50.16.0/20
      controlPlaneCidr: 10.50.4.0/28
      webhookPorts: [15017]
      firewall:
        node-exporter: { ports: [9100], sources: [10.10.0.0/24] }
    encryption:
      secretsKey: projects/example-project/locations/europe-west4/keyRings/ledger/cryptoKeys/secrets
      diskKey: projects/example-project/locations/europe-west4/keyRings/ledger/cryptoKeys/disks
    nodeServiceAccount:
      roles: [roles/cloudtrace.agent]
    labels: { team: payments }
    timeouts: { update: 6h }
    nodePools:
      # Counts are totals: three nodes, one in each zone.
      system:
        machineType: e2-standard-4
        count: 3
      services:
        machineType: n4-standard-8
        disk: { sizeGb: 200, type: hyperdisk-balanced }
        autoscaling: { min: 3, max: 30, initial: 6 }
        maxPodsPerNode: 64
        upgrade:
          blueGreen: { batchNodes: 3, batchSoak: 5m, soak: 30m }
        nodeLabels: { example.com/workload: services }
      inference:
        machineType: g2-standard-8
        gpu: { type: nvidia-l4, driver: LATEST }
        spot: true
        zones: [europe-west4-a, europe-west4-b]
        autoscaling: { min: 0, max: 4 }
        upgrade: { maxSurge: 0, maxUnavailable: 1 }
        vmLabels: { cost-center: models }
    manifests:
      namespaces:
        objects:
          - { apiVersion: v1, kind: Namespace, metadata: { name: ledger } }
