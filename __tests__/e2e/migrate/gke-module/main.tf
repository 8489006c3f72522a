resource "google_compute_network" "main" {
  name                    = "main"
  auto_create_subnetworks = false
}

resource "google_compute_subnetwork" "nodes" {
  name                     = "nodes"
  region                   = "europe-west1"
  network                  = google_compute_network.main.id
  ip_cidr_range            = "10.0.0.0/20"
  private_ip_google_access = true
  secondary_ip_range {
    range_name    = "pods"
    ip_cidr_range = "10.4.0.0/14"
  }
  secondary_ip_range {
    range_name    = "services"
    ip_cidr_range = "10.8.0.0/20"
  }
}

resource "google_compute_router" "main" {
  name    = "main"
  region  = "europe-west1"
  network = google_compute_network.main.id
}

resource "google_compute_router_nat" "main" {
  name                               = "main"
  region                             = "europe-west1"
  router                             = google_compute_router.main.name
  nat_ip_allocate_option             = "AUTO_ONLY"
  source_subnetwork_ip_ranges_to_nat = "ALL_SUBNETWORKS_ALL_IP_RANGES"
}

module "gke" {
  source  = "terraform-google-modules/kubernetes-engine/google//modules/private-cluster"
  version = "44.2.0"

  project_id               = "example-project"
  name                     = "shop"
  region                   = "europe-west1"
  zones                    = ["europe-west1-b", "europe-west1-c"]
  network                  = google_compute_network.main.name
  subnetwork               = google_compute_subnetwork.nodes.name
  ip_range_pods            = "pods"
  ip_range_services        = "services"
  enable_private_nodes     = true
  master_ipv4_cidr_block   = "172.16.0.0/28"
  remove_default_node_pool = true
  grant_registry_access    = true
  deletion_protection      = false
  cluster_resource_labels  = { environment = "production" }

  master_authorized_networks        = [{ cidr_block = "203.0.113.0/24", display_name = "office" }]
  add_master_webhook_firewall_rules = true

  node_pools = [
    { name = "general", machine_type = "e2-standard-4", min_count = 1, max_count = 3 },
    { name = "batch", machine_type = "n2-standard-8", autoscaling = false, node_count = 1, spot = true },
  ]
  node_pools_taints = { batch = [{ key = "batch", value = "true", effect = "NO_SCHEDULE" }] }

  depends_on = [google_compute_subnetwork.nodes]
}
