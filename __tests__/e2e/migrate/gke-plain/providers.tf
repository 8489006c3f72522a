# What the last major version of the provider writes into a state.
terraform {
  required_providers {
    google = { source = "hashicorp/google", version = "6.49.2" }
  }
}
