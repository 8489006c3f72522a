module "gke" {
  source  = "terraform-google-modules/kubernetes-engine/google"
  version = "37.1.0"

  project_id               = "example-project"
  name                     = "shop"
  region                   = "europe-west1"
  zones                    = ["europe-west1-b", "europe-west1-c"]
  network                  = "main"
  subnetwork               = "nodes"
  ip_range_pods            = "pods"
  ip_range_services        = "services"
  remove_default_node_pool = true

  node_pools = [
    { name = "general", machine_type = "e2-standard-4", min_count = 1, max_count = 3 },
    { name = "batch", machine_type = "n2-standard-8", autoscaling = false, node_count = 1, spot = true },
  ]
  node_pools_taints = { batch = [{ key = "batch", value = "true", effect = "NO_SCHEDULE" }] }
}
