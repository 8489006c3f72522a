import { argoWorkflows } from "../../addons/catalogue/argo-workflows";
import { isAddon, type ResolvedAddon } from "../../addons/installable";
import { checkChartSettings } from "../../addons/rules";
import { runRules, under, type Problem, type Rule } from "../../core";
import { INERT, type Installable } from "../../kubernetes/installable";
import { resolveTemplate } from "../installations";
import type { ClusterApiSpec, ClusterTemplateSpec } from "../template";
import type { StatusReport } from "../workflows/schema";
import { templateAddonHasNoNode } from "./addon-has-no-node";
import { addonNeedsRole } from "./addon-needs-role";
import { addonSetting } from "./addon-setting";
import { amiArchitecture } from "./ami-architecture";
import { evenControlPlane } from "./even-control-plane";
import { kubeletCertificates } from "./kubelet-certificates";
import { labelsTooLong } from "./labels-too-long";
import { clusterNameTooLong } from "./name-too-long";
import { noAmi } from "./no-ami";
import { noReceiver } from "./no-receiver";
import { templateRangesOverlap } from "./overlapping-ranges";
import { passwordInUrl } from "./password-in-url";
import { machinePoolSize } from "./pool-size";
import { templateRangeSize } from "./range-size";
import { reportTarget } from "./report-target";
import { reservedMachineLabel } from "./reserved-label";
import { tagNotAscii } from "./tag-not-ascii";
import { tokenInClear } from "./token-in-clear";
import { unknownMachineInstanceType } from "./unknown-instance-type";
import { unknownTemplate } from "./unknown-template";
import { unsupportedTemplateVersion } from "./unsupported-version";
import { workflowsTooLate } from "./workflows-too-late";
import { workflowsUnwatched } from "./workflows-unwatched";

/** The add-on that runs the workflows of a namespace. Paths start at its settings. */
export interface ControllerSubject {
  readonly namespace: string;
  readonly argo: ResolvedAddon;
}

export const clusterTemplateRules: Rule<ClusterTemplateSpec>[] = [
  unsupportedTemplateVersion,
  noAmi,
  amiArchitecture,
  unknownMachineInstanceType,
  evenControlPlane,
  machinePoolSize,
  reservedMachineLabel,
  labelsTooLong,
  tagNotAscii,
  templateRangesOverlap,
  templateRangeSize,
  addonNeedsRole,
  addonSetting,
];
export const templateAddonRules = [templateAddonHasNoNode, kubeletCertificates];
export const statusReportRules: Rule<StatusReport>[] = [reportTarget, passwordInUrl, tokenInClear];
export const clusterApiRules: Rule<ClusterApiSpec>[] = [noReceiver, unknownTemplate, clusterNameTooLong];
export const workflowControllerRules: Rule<ControllerSubject>[] = [workflowsUnwatched, workflowsTooLate];

export function checkCreateWorkflow(template: ClusterTemplateSpec): Problem[] {
  const cluster = resolveTemplate(template);
  return [
    ...runRules(clusterTemplateRules, template),
    // The add-ons' other rules concern roles and Argo CD, which a template cannot have.
    ...cluster.installed
      .filter(isAddon)
      .flatMap((self) =>
        under(self.path, [
          ...runRules([templateAddonHasNoNode], { self, cluster }),
          ...runRules([kubeletCertificates], self),
          ...checkChartSettings(self),
        ]),
      ),
  ];
}

export function checkStatusReport(report: StatusReport): Problem[] {
  return runRules(statusReportRules, report);
}

function checkClusterApi(spec: ClusterApiSpec): Problem[] {
  return [
    ...Object.entries(spec.templates).flatMap(([name, template]) =>
      under(["templates", name], checkCreateWorkflow(template)),
    ),
    ...(spec.statusReport ? under(["statusReport"], checkStatusReport(spec.statusReport)) : []),
    ...runRules(clusterApiRules, spec),
  ];
}

/** It comes after everything else on a cluster, since any release may be what installs Argo or Cluster API. */
export const CLUSTER_API_STAGE = "cluster-api";

/** Argo Workflows need not be among the cluster's add-ons: something else may have installed it. */
export function clusterApiInstallable(spec: ClusterApiSpec): Installable {
  return {
    ...INERT,
    ...{ section: "clusterApi", path: ["clusterApi"], stage: CLUSTER_API_STAGE },
    check: ({ self, cluster }) => [
      ...under(self.path, checkClusterApi(spec)),
      ...cluster.installed
        .filter(isAddon)
        .filter(({ definition }) => definition === argoWorkflows)
        .flatMap((argo) => runRules(workflowControllerRules, { namespace: spec.namespace, argo }, argo.path)),
    ],
  };
}
