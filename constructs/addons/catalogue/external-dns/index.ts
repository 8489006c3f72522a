import * as z from "zod";
import { actions } from "../../../aws/deploy-permissions";
import { hasToken, listOf, someText, type AnyMap, type Rule } from "../../../core";
import { editDnsZones, splitName } from "../../../gcp/gke/workload-identity";
import { soleDeployment } from "../../../kubernetes/helm/chart";
import { SERVICE_MONITOR } from "../../../kubernetes/installable";
import {
  defineAddon,
  dnsZones,
  hasOwnPermissions,
  hostedZoneArns,
  type AddonContext,
  type AddonRuleSubject,
} from "../../definition";
import { dnsZonesOf } from "../../identity";
import { zoneOfOtherCloud } from "../../rules/zone-of-other-cloud";

const ADVICE: Partial<Record<string, string>> = {
  eks: 'List the IDs of your hosted zones under "zones", or name',
  gke: 'List the names of your Cloud DNS zones under "zones", or name',
};

const noDnsProvider: Rule<AddonRuleSubject<{ zones: string[] }>> = {
  name: "addons/no-dns-provider",
  severity: "error",
  summary: "external-dns has neither zones nor another provider.",
  *check({ options, settings, cluster }) {
    if (options.zones.length > 0 || hasOwnPermissions(settings) || settings.values.provider !== undefined) return;
    yield {
      path: [],
      message: "external-dns would start against Route 53 with no permission, and keep no record.",
      fix: `${ADVICE[cluster.platform] ?? "Name"} your DNS provider in values.provider.name.`,
    };
  },
};

const zonesInTwoProjects: Rule<AddonRuleSubject<{ zones: string[] }>> = {
  name: "addons/zones-in-two-projects",
  severity: "error",
  summary: "One external-dns serves the Cloud DNS zones of one project.",
  *check(subject) {
    const projects = dnsZonesOf(subject).google.map((zone) => splitName(zone).project ?? subject.cluster.project);
    if (hasToken(projects) || new Set(projects).size < 2) return;
    yield {
      path: ["zones"],
      message: `These zones are in ${listOf([...new Set(projects)], "and")}, and external-dns would see only those of the first.`,
      fix: "Keep one project's zones here, and run a second external-dns for the others.",
    };
  },
};

const NAME = "external-dns";

export const externalDns = defineAddon({
  name: NAME,
  summary: "Keeps DNS records for Services and Ingresses.",
  chart: { repository: `https://kubernetes-sigs.github.io/${NAME}`, name: NAME, version: "1.21.1" },
  versions: ">=1.17.0 <2",
  namespace: NAME,
  options: {
    /** The zones that it may change: Route 53 IDs, or on GKE Cloud DNS names, bare or as `projects/PROJECT/managedZones/NAME`. For another provider, set `values.provider` instead. @default [] */
    zones: dnsZones.default([]),
    /** The domains to keep records for. Defaults to all in the zones. */
    domains: z.array(someText).optional(),
    /** Whether it also deletes the records that it made (`sync`). @default "upsert-only" */
    policy: z.enum(["upsert-only", "sync"]).default("upsert-only"),
    /** The name with which it marks its records. It leaves those with another alone. Defaults to the cluster's name. */
    ownerId: someText.optional(),
  },
  serviceAccount: { name: NAME, at: "serviceAccount" },
  images: [{ name: `registry.k8s.io/${NAME}/${NAME}`, at: "image.repository" }],
  apiGroups: ["externaldns.k8s.io"],
  rules: [noDnsProvider, zoneOfOtherCloud, zonesInTwoProjects],
  apiNeeds: [{ ...SERVICE_MONITOR, when: ["serviceMonitor.enabled"] }],
  crdsFolder: {},
  valueNames: () => require("./value-names.json"),
  chartSummary: () => require("./summary.json"),
  values: (context) => {
    const { domains, policy, ownerId = context.cluster.name } = context.options;
    return { policy, txtOwnerId: ownerId, ...(domains && { domainFilters: domains }), ...providerValues(context) };
  },
  statements: (context) => {
    const { aws } = dnsZonesOf(context);
    if (aws.length === 0) return [];
    return [
      { sid: "FindZones", actions: ["route53:ListHostedZones"], resources: ["*"] },
      {
        sid: "KeepRecords",
        actions: actions("route53", "ChangeResourceRecordSets ListResourceRecordSets ListTagsForResources"),
        resources: hostedZoneArns(context.cluster.partition, aws),
      },
    ];
  },
  grants: (context) => editDnsZones(dnsZonesOf(context).google),
  // With `sync`, it deletes each record that has its owner ID and that its own cluster does not ask for.
  claims: ({ options: { policy, ownerId, zones, domains = [] }, cluster }) =>
    (policy === "sync" ? zones : []).map((zone) => ({
      what: `the ${NAME} owner ID`,
      name: ownerId ?? cluster.name,
      scope: [zone, ...domains].join(" "),
      path: ["ownerId"],
    })),
  scrapeValues: () => ({ serviceMonitor: { enabled: true } }),
  workloads: (context) => [soleDeployment(context, NAME)],
});

/** Without the filter it would read every zone that it can list, and fail on the first that it may not change. */
function providerValues(context: AddonContext<{ zones: string[] }>): AnyMap {
  const { aws, google } = dnsZonesOf(context);
  if (aws.length > 0) {
    const env = [{ name: "AWS_DEFAULT_REGION", value: context.cluster.region }];
    return { provider: { name: "aws" }, extraArgs: { "zone-id-filter": aws }, env };
  }
  const zones = google.map(splitName);
  if (zones[0] === undefined) return {};
  const project = zones[0].project ?? context.cluster.project;
  return {
    provider: { name: "google" },
    extraArgs: { "google-project": project, "zone-id-filter": zones.map(({ name }) => name) },
  };
}
