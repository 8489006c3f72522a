import { isMap, isToken, valueAt, type AnyMap, type Path } from "../../core";
import { boundRole, type KubernetesObject, type Toleration } from "../fields";
import type { Placed } from "../installable";
import { CRITICAL_ADDONS, distinct, cachedWorkload, type Placement } from "../scheduling/placement";

/** Objects that stand for something in the cloud, which only their controller can clean up. */
export interface Leftovers {
  /** The guard's Helm release, service account and role. */
  readonly releaseName: string;
  /** Helm's error shows nothing of a failed hook but its name, so this is worded as the message. At most 63 characters. */
  readonly refusal: string;
  /**
   * The guard skips a kind that `isAbsent`, since listing it would always fail. Its role still covers that kind, so
   * that an upgrade widens no role.
   */
  readonly kinds: readonly { readonly group: string; readonly resource: string; readonly isAbsent?: boolean }[];
  /** Counts only the objects with a finalizer that starts with one of these. Without it, all of them count. */
  readonly finalizers?: readonly string[];
  /** Counts only the objects that are being deleted. It is for a controller that the cloud runs, which is not uninstalled. */
  readonly onlyDeleted?: boolean;
  /** Where the leftovers are nodes: their label's key, so that the guard does not run on one. */
  readonly nodeLabel?: string;
  readonly defaultTimeout: string;
}

/** The image in which a guard waits for them. */
export const KUBECTL_IMAGE = "registry.k8s.io/kubectl";

/** Where the guard's pod may run. Give it the place of the controller that it guards. */
export interface GuardPlacement extends Placement {
  /** Where the Job runs, for a Fargate profile that takes only that namespace. */
  readonly podNamespace?: string;
  /** For a Fargate profile that selects by label. */
  readonly podLabels?: Readonly<Record<string, string>>;
}

/**
 * Adds the tolerations and nodeSelector of a controller's chart values. An existing cluster may have a system node
 * group that Keelson does not know.
 */
export function placementBeside(values: unknown, { tolerations, nodeSelector }: Placement): Placement {
  const [given, selected] = [valueAt(values, ["tolerations"]), valueAt(values, ["nodeSelector"])];
  const lists = [tolerations, given].filter((list) => Array.isArray(list) && !isToken(list)) as Toleration[][];
  const labels = Object.entries({ ...nodeSelector, ...(isMap(selected) && !isToken(selected) && selected) });
  return {
    tolerations: distinct([CRITICAL_ADDONS, ...lists.flat()]),
    nodeSelector: Object.fromEntries(labels.filter(([, value]) => value !== null)) as Record<string, string>,
  };
}

/** The guard's pod, for the scheduler. */
export function guardPods(leftovers: Leftovers, placement: GuardPlacement, path: Path): Placed["pods"] {
  const namespace = placement.podNamespace ?? "kube-system";
  const template = pod({ ...placement, leftovers, namespace, image: KUBECTL_IMAGE, waitSeconds: 0 });
  const metadata = { name: leftovers.releaseName, namespace };
  const workload = cachedWorkload({ apiVersion: "batch/v1", kind: "Job", metadata, spec: { template } });
  return workload ? [{ workload, path }] : [];
}

interface GuardSettings extends GuardPlacement {
  readonly leftovers: Leftovers;
  readonly namespace: string;
  readonly image: string;
  readonly waitSeconds: number;
}

const NOBODY = 65534;

/** A pre-delete hook that fails while leftovers exist, and its right to read them. Nothing runs before an uninstall. */
export function guardObjects(settings: GuardSettings): KubernetesObject[] {
  const { leftovers, namespace } = settings;
  const name = leftovers.releaseName;
  const verbs = ["get", "list", "watch"];
  const rules = leftovers.kinds.map(({ group, resource }) => ({ apiGroups: [group], resources: [resource], verbs }));
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name, namespace } },
    ...boundRole("ClusterRole", name, rules, { name, namespace }),
    {
      apiVersion: "batch/v1",
      kind: "Job",
      metadata: {
        name: leftovers.refusal,
        namespace,
        labels: { "app.kubernetes.io/name": name },
        annotations: {
          "helm.sh/hook": "pre-delete",
          "helm.sh/hook-delete-policy": "before-hook-creation,hook-succeeded",
        },
      },
      spec: { activeDeadlineSeconds: settings.waitSeconds, template: pod(settings) },
    },
  ];
}

function pod({ leftovers, image, waitSeconds, tolerations, nodeSelector, podLabels }: GuardSettings): AnyMap {
  const elsewhere = { matchExpressions: [{ key: leftovers.nodeLabel, operator: "DoesNotExist" }] };
  return {
    metadata: { labels: { "app.kubernetes.io/name": leftovers.releaseName, ...podLabels } },
    spec: {
      serviceAccountName: leftovers.releaseName,
      restartPolicy: "Never",
      // Pods from draining nodes may have filled the other nodes, so the guard may preempt them. GKE allows this class
      // only in kube-system.
      ...(!leftovers.onlyDeleted && { priorityClassName: "system-cluster-critical" }),
      nodeSelector: { "kubernetes.io/os": "linux", ...nodeSelector },
      ...(leftovers.nodeLabel && {
        affinity: {
          nodeAffinity: { requiredDuringSchedulingIgnoredDuringExecution: { nodeSelectorTerms: [elsewhere] } },
        },
      }),
      ...(tolerations.length && { tolerations }),
      securityContext: { runAsNonRoot: true, runAsUser: NOBODY, seccompProfile: { type: "RuntimeDefault" } },
      containers: [
        {
          name: "kubectl",
          image,
          args: kubectlArguments(leftovers, waitSeconds),
          resources: { requests: { cpu: "10m", memory: "64Mi" } },
          securityContext: {
            allowPrivilegeEscalation: false,
            readOnlyRootFilesystem: true,
            capabilities: { drop: ["ALL"] },
          },
        },
      ],
    },
  };
}

function kubectlArguments({ kinds, finalizers, onlyDeleted }: Leftovers, waitSeconds: number): string[] {
  const served = kinds.filter(({ isAbsent }) => !isAbsent);
  const resources = served.map(({ group, resource }) => (group ? `${resource}.${group}` : resource)).join();
  if (finalizers === undefined) return ["wait", "--for=delete", resources, "--all", "-A", `--timeout=${waitSeconds}s`];
  return ["get", resources, "--all-namespaces", `--output=go-template=${failWhileHeld(finalizers, onlyDeleted)}`];
}

/**
 * kubectl cannot select by finalizer, and its image promises no shell. This template prints each object that is held and
 * then fails, by calling a template that does not exist. The Job tries again until its deadline.
 */
function failWhileHeld(prefixes: readonly string[], onlyDeleted = false): string {
  const matches = prefixes.map((prefix) => `(eq (printf "%.${prefix.length}s" .) "${prefix}")`).join(" ");
  const isHeld = onlyDeleted ? `and $item.metadata.deletionTimestamp (or ${matches})` : `or ${matches}`;
  return [
    "{{$held := false}}",
    `{{range $item := .items}}{{range .metadata.finalizers}}{{if ${isHeld}}}{{$held = true}}`,
    '{{println "still there:" $item.kind (print $item.metadata.namespace "/" $item.metadata.name)}}',
    "{{end}}{{end}}{{end}}",
    '{{if $held}}{{template "delete the objects above"}}{{end}}',
  ].join("");
}
