resource "google_container_cluster" "shop" {
  project                  = "example-project"
  name                     = "shop"
  location                 = "europe-west1-b"
  description              = "Made by hand"
  network                  = "projects/example-project/global/networks/main"
  subnetwork               = "projects/example-project/regions/europe-west1/subnetworks/nodes"
  remove_default_node_pool = true
  initial_node_count       = 1
  deletion_protection      = false
  release_channel {
    channel = "STABLE"
  }
  ip_allocation_policy {
    cluster_secondary_range_name = "pods"
  }
}

resource "google_container_node_pool" "general" {
  project    = "example-project"
  name       = "general"
  location   = "europe-west1-b"
  cluster    = google_container_cluster.shop.id
  node_count = 2
  management {
    auto_repair  = true
    auto_upgrade = true
  }
  node_config {
    machine_type    = "e2-standard-4"
    disk_size_gb    = 50
    image_type      = "COS_CONTAINERD"
    service_account = "nodes@example-project.iam.gserviceaccount.com"
    oauth_scopes    = ["https://www.googleapis.com/auth/logging.write"]
  }
}
