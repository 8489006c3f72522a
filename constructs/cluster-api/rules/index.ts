import { addonsOf, clusterOf, type ClusterApiSpec, type ClusterTemplateSpec } from "../schema";
import { under, type Problem } from "../../core/problem";
import type { StatusReport } from "../workflows/schema";
import { checkChartSettings } from "../../addons/rules";
import { runRules, type Rule } from "../../core/rule";
import { addonHasNoNode } from "./addon-has-no-node";
import { addonNeedsRole } from "./addon-needs-role";
import { addonSetting } from "./addon-setting";
import { amiArchitecture } from "./ami-architecture";
import { evenControlPlane } from "./even-control-plane";
import { kubeletCertificates } from "./kubelet-certificates";
import { labelsTooLong } from "./labels-too-long";
import { nameTooLong } from "./name-too-long";
import { noAmi } from "./no-ami";
import { noReceiver } from "./no-receiver";
import { overlappingRanges } from "./overlapping-ranges";
import { passwordInUrl } from "./password-in-url";
import { poolSize } from "./pool-size";
import { rangeSize } from "./range-size";
import { reportTarget } from "./report-target";
import { reservedLabel } from "./reserved-label";
import type { ControllerSubject } from "./subject";
import { tagNotAscii } from "./tag-not-ascii";
import { tokenInClear } from "./token-in-clear";
import { unknownInstanceType } from "./unknown-instance-type";
import { unknownTemplate } from "./unknown-template";
import { unsupportedVersion } from "./unsupported-version";
import { workflowsTooLate } from "./workflows-too-late";
import { workflowsUnwatched } from "./workflows-unwatched";

export const clusterTemplateRules: Rule<ClusterTemplateSpec>[] = [
  unsupportedVersion,
  noAmi,
  amiArchitecture,
  unknownInstanceType,
  evenControlPlane,
  poolSize,
  reservedLabel,
  labelsTooLong,
  tagNotAscii,
  overlappingRanges,
  rangeSize,
  addonNeedsRole,
  addonSetting,
  addonHasNoNode,
  kubeletCertificates,
];
export const statusReportRules: Rule<StatusReport>[] = [reportTarget, passwordInUrl, tokenInClear];
export const clusterApiRules: Rule<ClusterApiSpec>[] = [noReceiver, unknownTemplate, nameTooLong];
export const workflowControllerRules: Rule<ControllerSubject>[] = [workflowsUnwatched, workflowsTooLate];

export function checkCreateWorkflow(template: ClusterTemplateSpec): Problem[] {
  const cluster = clusterOf(template);
  return [
    ...runRules(clusterTemplateRules, template),
    // The add-ons' other rules concern roles and Argo CD, which a template cannot have.
    ...addonsOf(template).flatMap((addon) =>
      under(["addons", addon.definition.name], checkChartSettings({ ...addon, cluster })),
    ),
  ];
}

export function checkStatusReport(report: StatusReport): Problem[] {
  return runRules(statusReportRules, report);
}

export function checkClusterApi(spec: ClusterApiSpec): Problem[] {
  return [
    ...Object.entries(spec.templates).flatMap(([name, template]) =>
      under(["templates", name], checkCreateWorkflow(template)),
    ),
    ...(spec.statusReport ? under(["statusReport"], checkStatusReport(spec.statusReport)) : []),
    ...runRules(clusterApiRules, spec),
  ];
}

export function checkWorkflowController(subject: ControllerSubject): Problem[] {
  return runRules(workflowControllerRules, subject);
}
