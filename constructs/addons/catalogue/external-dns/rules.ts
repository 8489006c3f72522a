import type { Rule } from "../../../core/rule";
import type { AddonRuleSubject } from "../../definition";
import { zonesOf } from "../../on-gke";
import { splitName } from "../../../gcp/gke/workload-identity";
import { hasToken } from "../../../core/tokens";
import { listOf } from "../../../core/wording";

const ADVICE: Partial<Record<string, string>> = {
  eks: 'List the IDs of your hosted zones under "zones", or name',
  gke: 'List the names of your Cloud DNS zones under "zones", or name',
};

export const noDnsProvider: Rule<AddonRuleSubject<{ zones: string[] }>> = {
  name: "addons/no-dns-provider",
  severity: "error",
  summary: "external-dns has neither zones nor another provider.",
  *check({ options, settings, cluster }) {
    if (options.zones.length > 0 || settings.statements.length > 0) return;
    const hasOwnRole =
      settings.roleArn !== undefined || settings.serviceAccount.existing || settings.identity === "none";
    if (hasOwnRole || settings.values.provider !== undefined) return;
    yield {
      path: [],
      message: "external-dns would start against Route 53 with no permission, and keep no record.",
      fix: `${ADVICE[cluster.platform] ?? "Name"} your DNS provider in values.provider.name.`,
    };
  },
};

export const zonesInTwoProjects: Rule<AddonRuleSubject<{ zones: string[] }>> = {
  name: "addons/zones-in-two-projects",
  severity: "error",
  summary: "One external-dns serves the Cloud DNS zones of one project.",
  *check(subject) {
    const projects = zonesOf(subject).google.map((zone) => splitName(zone).project ?? subject.cluster.project);
    if (hasToken(projects) || new Set(projects).size < 2) return;
    yield {
      path: ["zones"],
      message: `These zones are in ${listOf([...new Set(projects)], "and")}, and external-dns would see only those of the first.`,
      fix: "Keep one project's zones here, and run a second external-dns for the others.",
    };
  },
};
