// The list of what the features know about moving from another configuration's state.
import { addonMigration } from "./addons/migration";
import { eksMigration } from "./aws/eks/migration";
import { iamMigration } from "./aws/iam/migration";
import { queueMigration } from "./aws/queue/migration";
import { gkeMigration } from "./gcp/gke/migration";
import { karpenterMigration } from "./karpenter/migration";
import { helmMigration } from "./kubernetes/helm/migration";
import type { Migration } from "./terraform/migration";

/** Karpenter comes before Helm, which takes every release that is left. */
export const MIGRATIONS: readonly Migration[] = [
  iamMigration,
  queueMigration,
  eksMigration,
  gkeMigration,
  karpenterMigration,
  helmMigration,
  addonMigration,
];
