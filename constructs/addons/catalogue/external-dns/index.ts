import * as z from "zod";
import { someText } from "../../../core/fields";
import type { AnyMap } from "../../../core/maps";
import { editDnsZones, splitName } from "../../../gcp/gke/workload-identity";
import { soleDeployment } from "../../../kubernetes/helm/chart-names";
import { SERVICE_MONITOR } from "../../../kubernetes/installable";
import { defineAddon, type AddonContext } from "../../definition";
import { zonesOf } from "../../on-gke";
import { actions, dnsZones, hostedZoneArns } from "../../option-fields";
import { zoneOfOtherCloud } from "../../rules/zone-of-other-cloud";
import { noDnsProvider, zonesInTwoProjects } from "./rules";

const NAME = "external-dns";

export const externalDns = defineAddon({
  name: NAME,
  summary: "Keeps DNS records for Services and Ingresses.",
  chart: { repository: `https://kubernetes-sigs.github.io/${NAME}`, name: NAME, version: "1.21.1" },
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
  valueNames: () => require("./value-names.json"),
  values: (context) => {
    const { domains, policy, ownerId = context.cluster.name } = context.options;
    return { policy, txtOwnerId: ownerId, ...(domains && { domainFilters: domains }), ...providerValues(context) };
  },
  statements: (context) => {
    const { aws } = zonesOf(context);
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
  grants: (context) => editDnsZones(zonesOf(context).google),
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
  const { aws, google } = zonesOf(context);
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
