// What runs on a cluster though the file does not name it.
import { catalogue } from "../../../constructs/addons";
import type { AddonDefinition } from "../../../constructs/addons/definition";
import { containersOf, field, titleOf, TYPES, type KubernetesObject } from "../../live/objects";
import { isLocalApplication } from "../applications";
import { attempt, each, failed, ok, unmanaged, type Check, type Finding } from "../finding";
import { workloadsIn } from "../workloads";

/** Operators by their chart's name, each with its main image. */
const OPERATORS = [
  { chart: "karpenter", image: "public.ecr.aws/karpenter/controller" },
  ...Object.values<AddonDefinition>(catalogue).map(({ chart, images }) => ({
    chart: chart.name,
    image: images?.[0]?.name,
  })),
];

export const operators: Check = (survey) =>
  attempt("operator", "all workloads", async () => {
    const running = (
      await Promise.all([TYPES.deployment, TYPES.daemonSet].map((type) => survey.api.list(type)))
    ).flat();
    const { workloads, isWhole } = await workloadsIn(survey);
    const applications = (await survey.objects()).filter(isLocalApplication);
    const ours = new Set(workloads.map(({ wanted }) => titleOf(wanted)));
    const charts = [
      ...survey.expected.releases.map(({ chart }) => chart),
      ...applications.map((application) => field(application, "spec.source.chart")),
    ];
    const check = "operator";
    if (!isWhole) {
      const message = "Without the releases and Applications, it cannot be told which workloads are the file's.";
      return [{ check, subject: "all workloads", status: "unchecked", message }];
    }
    const findings = running.flatMap((workload): Finding[] => {
      const operator = operatorIn(workload);
      const subject = titleOf(workload);
      if (operator === undefined || ours.has(subject) || belongsToCloud(workload)) return [];
      const origin = `This ${operator} was installed ${originOf(workload)}`;
      const verdict = charts.includes(operator)
        ? failed(`${origin}, and the file installs one too.`, 'Remove it, or take it over with "adopt: true".')
        : unmanaged(
            survey,
            `${origin}, and the file does not name it.`,
            'Add it to the file with "adopt: true", or remove it.',
          );
      // What Argo CD delivers from elsewhere has an owner.
      const isOwned = applicationOf(workload) !== undefined && !charts.includes(operator);
      return [{ check, subject, ...verdict, ...(isOwned && { status: "warning" }) }];
    });
    return findings.length > 0 ? findings : [{ check, subject: "all workloads", ...ok("none installed by hand") }];
  });

export const karpenterObjects: Check = async (survey) => {
  if (!survey.expected.releases.some(({ chart }) => chart === "karpenter")) return [];
  return each([TYPES.nodePool, TYPES.nodeClass], (type) =>
    attempt("object", `every ${type.kind}`, async () => {
      const named = new Set((await survey.objects()).map(titleOf));
      const verdict = unmanaged(
        survey,
        "The file does not name it.",
        'Bring it in with "keelson import", or delete it.',
      );
      return (await survey.api.list(type))
        .map(titleOf)
        .filter((subject) => !named.has(subject))
        .map((subject) => ({ check: "object", subject, ...verdict }));
    }),
  );
};

function operatorIn(workload: KubernetesObject): string | undefined {
  const running = containersOf(workload).map(({ image = "" }) => stemOf(image));
  return OPERATORS.find(({ image }) => image !== undefined && running.includes(stemOf(image)))?.chart;
}

/** The end of an image's name, which a mirror leaves as it is: `metrics-server`, or `karpenter/controller`. */
function stemOf(image: string): string | undefined {
  return /([^/]+\/controller|[^/]+)$/.exec(image.replace(/(:[^/:@]*)?(@.*)?$/, ""))?.[1];
}

/** GKE's own components, and EKS add-ons. */
function belongsToCloud(workload: KubernetesObject): boolean {
  const writers = field<{ manager?: string }[]>(workload, "metadata.managedFields") ?? [];
  return (
    "addonmanager.kubernetes.io/mode" in (workload.metadata.labels ?? {}) ||
    writers.some(({ manager }) => manager === "eks")
  );
}

function applicationOf({ metadata }: KubernetesObject): string | undefined {
  return metadata.annotations?.["argocd.argoproj.io/tracking-id"]?.split(":")[0];
}

function originOf(workload: KubernetesObject): string {
  const release = workload.metadata.annotations?.["meta.helm.sh/release-name"];
  const application = applicationOf(workload);
  if (application !== undefined) return `by the Application "${application}"`;
  return release === undefined ? "by hand" : `as the Helm release "${release}"`;
}
