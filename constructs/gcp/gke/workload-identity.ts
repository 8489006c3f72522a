// Workload Identity: a Kubernetes service account acts as a Google one, which holds the roles.
import { isToken } from "../../core";

export const ACCOUNT_ANNOTATION = "iam.gke.io/gcp-service-account";
export const ACCOUNT_ID_LIMIT = 30;

/** A Google service account's address. A project in a domain is `DOMAIN:NAME`, and its accounts are at `NAME.DOMAIN`. */
export function emailOf(accountId: string, project: string): string {
  return `${accountId}@${project.replace(/^([a-z0-9.-]+):([a-z0-9-]+)$/, "$2.$1")}.iam.gserviceaccount.com`;
}

/** One IAM role on one Google Cloud resource. */
export interface GoogleGrant {
  readonly role: string;
  /** The kind of resource. `secretPrefix` is every secret whose name starts with `name`. */
  readonly on: "project" | "dnsZone" | "secret" | "secretPrefix" | "bucket";
  /** The resource's name. A project needs none. */
  readonly name?: string;
  /** The resource's project. Defaults to the cluster's. */
  readonly project?: string;
}

/** The parts of a name that is either bare or `projects/PROJECT/KIND/NAME`. */
export function splitName(name: string): { project?: string; name: string } {
  const [, project, bare = name] = /^projects\/([^/]+)\/[^/]+\/([^/]+)$/.exec(name) ?? [];
  return { project, name: bare };
}

/** A secret's name, bare or with its project. A `*` may end it. */
export const SECRET_NAME = /^(projects\/[^/]+\/secrets\/)?([\w-]+\*?|\*)$/;

export function readSecrets(secrets: readonly string[]): GoogleGrant[] {
  return secrets.map((secret) => {
    const [role, { project, name }] = ["roles/secretmanager.secretAccessor", splitName(secret)];
    if (name === "*") return { role, project, on: "project" };
    return name.endsWith("*")
      ? { role, project, on: "secretPrefix", name: name.slice(0, -1) }
      : { role, project, on: "secret", name };
  });
}

/** A client finds a zone by listing its project's, which no grant on a zone allows. */
export function editDnsZones(zones: readonly string[]): GoogleGrant[] {
  return zones.map(splitName).flatMap(({ project, name }): GoogleGrant[] => [
    { role: "roles/dns.reader", project, on: "project" },
    { role: "roles/dns.admin", project, on: "dnsZone", name },
  ]);
}

const APIS = {
  project: [],
  dnsZone: ["dns"],
  secret: ["secretmanager"],
  secretPrefix: ["secretmanager"],
  bucket: ["storage"],
};

/** The APIs, without `.googleapis.com`, through which these are granted and used. */
export function apisOfGrants(grants: readonly GoogleGrant[]): string[] {
  return grants.flatMap(({ on }) => ["iamcredentials", ...APIS[on]]);
}

/** What tells grants apart in Terraform addresses. A token's text changes with unrelated edits, so it counts by place. */
export function namedGrants(grants: readonly GoogleGrant[]): { parts: string[]; grant: GoogleGrant }[] {
  const distinct = new Map(grants.map((grant) => [[grant.role, grant.on, grant.project, grant.name].join(), grant]));
  let tokens = 0;
  return [...distinct.values()].map((grant) => {
    const parts = [grant.role.replace(/^roles\//, ""), grant.project, grant.name].filter((part) => part !== undefined);
    return { parts: parts.map((part) => (isToken(part) ? String(++tokens) : part)), grant };
  });
}
