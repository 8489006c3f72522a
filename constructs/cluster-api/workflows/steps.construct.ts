// The parts of a WorkflowTemplate. Users' text never stands in one, where Argo and Kubernetes would expand it: it is
// in a ConfigMap or Secret that the steps mount.
import type { Construct } from "constructs";
import { mapValues, type AnyMap } from "../../core";
import { boundRole, type KubernetesObject } from "../../kubernetes/fields";
import { mirrored } from "../../kubernetes/mirrors";
import { mirrorsOf } from "../../kubernetes/mirrors.construct";
import { GROUPS, pluralOf, type Kind } from "../objects";
import type { Images } from "./schema";

export const ARGO_API = "argoproj.io/v1alpha1";
const NAME_VARIABLE = "workflow.parameters.name";
const NAME_PARAMETER = `{{${NAME_VARIABLE}}}`;
/** How long a step may take that waits for nothing, and what one that waits gets on top, to pull its image. */
const SLACK_SECONDS = 600;

const POLL_SECONDS = 10;
const NOBODY = 65534;

/** Files that a step reads. `variable` holds the path of their folder, or of `file` in it. */
export interface Mount {
  readonly variable: string;
  readonly file?: string;
  readonly source: AnyMap;
}

export interface Script {
  readonly name: string;
  readonly image: string;
  readonly source: string;
  readonly env?: Readonly<Record<string, string | number | boolean>>;
  readonly mounts?: readonly Mount[];
  /** How long the script itself waits. */
  readonly seconds?: number;
  readonly parameters?: readonly AnyMap[];
}

/** One of Argo's variables as the value of an environment variable, where Kubernetes would expand `$(NAME)` and `$$`. */
export function verbatim(variable: string): string {
  return `{{=sprig.replace('$', '$$', ${variable})}}`;
}

export function configMount(name: string): Mount {
  return { variable: "CONFIG", source: { configMap: { name } } };
}

/** A key of a Secret as a file, so that no step needs the right to read Secrets. The script says when it is missing. */
export function secretMount(variable: string, secretName: string, key: string): Mount {
  return { variable, file: key, source: { secret: { secretName, items: [{ key, path: key }], optional: true } } };
}

export const WORKLOAD_MOUNT = secretMount("WORKLOAD_KUBECONFIG", `${NAME_PARAMETER}-kubeconfig`, "value");

export function imagesIn(scope: Construct, images: Images): Images {
  return mapValues(images, (image) => {
    const [, name = image, tag = ""] = /^(.+?)((?::[\w.-]+)?(?:@sha256:\w+)?)$/.exec(image) ?? [];
    return mirrored(name, mirrorsOf(scope).images) + tag;
  }) as Images;
}

export function scriptTemplate({ name, image, source, env, mounts = [], seconds, parameters }: Script): AnyMap {
  const volumes = mounts.map((mount) => {
    const volume = mount.variable.toLowerCase().replaceAll("_", "-");
    return { ...mount, volume, folder: `/keelson/${volume}` };
  });
  const variables = {
    HOME: "/tmp",
    TMPDIR: "/tmp",
    REASON_FILE: "/dev/termination-log",
    POLL_SECONDS,
    NAMESPACE: "{{workflow.namespace}}",
    ...(seconds !== undefined && { TIMEOUT: seconds }),
    ...Object.fromEntries(volumes.map(({ variable, folder, file }) => [variable, file ? `${folder}/${file}` : folder])),
    ...env,
  };
  return {
    name,
    inputs: parameters && { parameters },
    // Unlike a deadline on the pod, this also ends one that never starts.
    timeout: `${(seconds ?? 0) + SLACK_SECONDS}s`,
    securityContext: {
      runAsNonRoot: true,
      runAsUser: NOBODY,
      runAsGroup: NOBODY,
      seccompProfile: { type: "RuntimeDefault" },
    },
    volumes: [{ name: "scratch", emptyDir: {} }, ...volumes.map(({ volume, source }) => ({ name: volume, ...source }))],
    script: {
      image,
      command: ["sh"],
      source,
      env: Object.entries(variables).map(([name, value]) => ({ name, value: String(value) })),
      volumeMounts: [
        { name: "scratch", mountPath: "/tmp" },
        ...volumes.map(({ volume, folder }) => ({ name: volume, mountPath: folder, readOnly: true })),
      ],
      resources: { requests: { cpu: "50m", memory: "128Mi" } },
      securityContext: {
        allowPrivilegeEscalation: false,
        readOnlyRootFilesystem: true,
        capabilities: { drop: ["ALL"] },
      },
    },
  };
}

export interface ClusterWorkflow {
  readonly name: string;
  readonly description: string;
  readonly parameters?: readonly AnyMap[];
  readonly statusTemplate: string;
  /** The status once the first step has passed, and the one after the last. */
  readonly statuses: readonly [string, string];
  /** The steps, in order. The first one checks the name. */
  readonly scripts: readonly Script[];
}

/** A WorkflowTemplate that takes a cluster's name, runs its steps in turn, and reports how that went. */
export function clusterWorkflow(workflow: ClusterWorkflow): KubernetesObject {
  const { name, description, parameters = [], statusTemplate, statuses, scripts } = workflow;
  const report = (step: string, inputs: Record<string, string>): AnyMap => ({
    name: `report-${step}`,
    templateRef: { name: statusTemplate, template: "report" },
    arguments: {
      parameters: Object.entries({ cluster: NAME_PARAMETER, ...inputs }).map(([name, value]) => ({ name, value })),
    },
  });
  const [check, ...rest] = scripts.map(({ name }) => ({ name, template: name }));
  // A receiver that is down must not keep the work from being done.
  const start = { ...report("start", { status: statuses[0] }), continueOn: { failed: true, error: true } };
  const end = report("end", { status: statuses[1], phase: "{{workflow.status}}", failures: "{{workflow.failures}}" });
  return {
    apiVersion: ARGO_API,
    kind: "WorkflowTemplate",
    metadata: { name, annotations: { "workflows.argoproj.io/description": description } },
    spec: {
      serviceAccountName: name,
      entrypoint: "main",
      onExit: "finish",
      arguments: { parameters: [{ name: "name", description: "The cluster's name." }, ...parameters] },
      synchronization: { mutexes: [{ name: `cluster-${NAME_PARAMETER}` }] },
      podGC: { strategy: "OnWorkflowSuccess" },
      templates: [
        { name: "main", steps: [check, start, ...rest].map((step) => [step]) },
        { name: "finish", steps: [[end]] },
        ...scripts.map((script) =>
          scriptTemplate({ ...script, env: { NAME: verbatim(NAME_VARIABLE), ...script.env } }),
        ),
      ],
    },
  };
}

export function configMap(name: string, data: Record<string, string | undefined>): KubernetesObject {
  return { apiVersion: "v1", kind: "ConfigMap", metadata: { name }, data };
}

/** What Argo's executor needs in every pod. */
const EXECUTOR = { apiGroups: ["argoproj.io"], resources: ["workflowtaskresults"], verbs: ["create", "patch"] };

export function allow(verbs: readonly string[], kinds: readonly Kind[]): AnyMap[] {
  return [...new Set(kinds.map((kind) => GROUPS[kind]))].map((group) => ({
    apiGroups: [group],
    resources: kinds.filter((kind) => GROUPS[kind] === group).map(pluralOf),
    verbs,
  }));
}

/** Helm keeps its releases in Secrets, and RBAC cannot tell those from others. */
export function allowReleases(verbs: readonly string[]): AnyMap {
  return { apiGroups: [""], resources: ["secrets"], verbs };
}

/** One workflow's own service account. Outside its namespace it can only list clusters, to find a name that is taken. */
export function access(name: string, namespace: string, rules: readonly AnyMap[]): KubernetesObject[] {
  return [
    { apiVersion: "v1", kind: "ServiceAccount", metadata: { name } },
    ...boundRole("Role", name, [EXECUTOR, ...rules], { name, namespace }),
    ...boundRole("ClusterRole", `keelson:${namespace}:${name}`, allow(["list"], ["Cluster"]), { name, namespace }),
  ];
}
