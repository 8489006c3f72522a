import * as z from "zod";
import { someText } from "../../../core/fields";
import { soleDeployment } from "../../../kubernetes/helm/chart-names";
import { SERVICE_MONITOR } from "../../../kubernetes/order/apis";
import { defineAddon } from "../../definition";
import { actions, hostedZoneArns, hostedZoneIds } from "../../option-fields";
import { noDnsProvider } from "./rules";

const NAME = "external-dns";

export const externalDns = defineAddon({
  name: NAME,
  summary: "Keeps DNS records for Services and Ingresses.",
  chart: { repository: `https://kubernetes-sigs.github.io/${NAME}`, name: NAME, version: "1.21.1" },
  namespace: NAME,
  options: {
    /** The IDs of the Route 53 zones that it may change. For another provider, set `values.provider` instead. @default [] */
    zones: hostedZoneIds.default([]),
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
  rules: [noDnsProvider],
  apiNeeds: [{ ...SERVICE_MONITOR, when: ["serviceMonitor.enabled"] }],
  valueNames: () => require("./value-names.json"),
  values: ({ cluster, options: { zones, domains, policy, ownerId = cluster.name } }) => ({
    policy,
    txtOwnerId: ownerId,
    ...(domains && { domainFilters: domains }),
    ...(zones.length > 0 && {
      provider: { name: "aws" },
      // It would otherwise read every zone of the account, and fail on the first that the role does not cover.
      extraArgs: { "zone-id-filter": zones },
      env: [{ name: "AWS_DEFAULT_REGION", value: cluster.region }],
    }),
  }),
  statements: ({ cluster: { partition }, options: { zones } }) =>
    zones.length === 0
      ? []
      : [
          { sid: "FindZones", actions: ["route53:ListHostedZones"], resources: ["*"] },
          {
            sid: "KeepRecords",
            actions: actions("route53", "ChangeResourceRecordSets ListResourceRecordSets ListTagsForResources"),
            resources: hostedZoneArns(partition, zones),
          },
        ],
  scrapeValues: () => ({ serviceMonitor: { enabled: true } }),
  workloads: (context) => [soleDeployment(context, NAME)],
});
