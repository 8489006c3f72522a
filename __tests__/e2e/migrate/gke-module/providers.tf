provider "google" {
  project        = "example-project"
  default_labels = { team = "platform" }
}
