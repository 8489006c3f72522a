// Sorts the values of Karpenter's chart into Keelson's own keys, what stays under `values`, and what is left out.
// `import` and `migrate` both use it.
import { valueAt, withoutValue, withValue, type AnyMap, type Path } from "../core";

const OWN_KEYS = {
  replicas: "replicas",
  nodeSelector: "nodeSelector",
  tolerations: "tolerations",
  "controller.resources": "resources",
  "serviceAccount.name": "serviceAccountName",
  "settings.interruptionQueue": "interruptionQueue",
};

const RENAMED = {
  "settings.aws.clusterName": "settings.clusterName",
  "settings.aws.clusterEndpoint": "settings.clusterEndpoint",
  "settings.aws.clusterCABundle": "settings.clusterCABundle",
  "settings.aws.interruptionQueueName": "settings.interruptionQueue",
  "settings.aws.isolatedVPC": "settings.isolatedVPC",
  "settings.aws.reservedENIs": "settings.reservedENIs",
  "settings.aws.vmMemoryOverheadPercent": "settings.vmMemoryOverheadPercent",
  "logConfig.logLevel.controller": "logLevel",
  "logConfig.outputPaths": "logOutputPaths",
  "logConfig.errorOutputPaths": "logErrorOutputPaths",
};

const REMOVED = {
  "settings.aws": "Tags and instance profiles now belong to a node class.",
  "settings.assumeRoleARN": "The controller acts under its own role.",
  "settings.assumeRoleDuration": "",
  "settings.featureGates.drift": 'Drift is always on. A budget of "0" nodes for the reason Drifted holds it back.',
  logConfig: "",
};

/** A value, and its path in the values as they were given. */
export interface ChartValue {
  readonly value: unknown;
  readonly from: Path;
}

export interface ConvertedValues {
  /** By their key in a `karpenter` block. */
  readonly keys: Readonly<Record<string, ChartValue>>;
  /** What stays under `values`. */
  readonly values: AnyMap;
  readonly clusterName?: ChartValue;
  /** The controller's role, from the annotation for IRSA. */
  readonly roleArn?: ChartValue;
  /**
   * One note for each value that was renamed or left out. Unless `isLost` is set, Keelson supplies a left-out value in
   * another way.
   */
  readonly notes: readonly { from: Path; to?: Path; isLost?: boolean; message: string; fix?: string }[];
}

export function convertChartValues(given: AnyMap, version: string | undefined): ConvertedValues {
  let values = given;
  const notes: ConvertedValues["notes"][number][] = [];
  /** Removes a value and returns it. An empty value, as most of the chart's defaults are, counts as absent. */
  const take = (name: string | Path): ChartValue | undefined => {
    const path = typeof name === "string" ? name.split(".") : name;
    const value = valueAt(values, path);
    values = withoutValue(values, path);
    const from = notes.find(({ to }) => to?.join(".") === name)?.from ?? path;
    return ["null", '""', "{}", "[]", undefined].includes(JSON.stringify(value)) ? undefined : { value, from };
  };

  for (const [old, name] of Object.entries(RENAMED)) {
    const to = name.split(".");
    const isOff = old.startsWith("logConfig") && valueAt(values, ["logConfig", "enabled"]) === false;
    const found = isOff || valueAt(values, to) !== undefined ? undefined : take(old);
    if (found === undefined) continue;
    values = withValue(values, to, found.value) as AnyMap;
    notes.push({ from: found.from, to, message: `The chart now calls ${old} ${name}.` });
  }

  const isOldImage = /^v?0\./.test(String(valueAt(values, ["controller", "image", "tag"])));
  const removed = {
    ...REMOVED,
    ...(!version?.startsWith("1.0.") && { webhook: "" }),
    ...(isOldImage && { "controller.image.tag": "The chart brings its own image.", "controller.image.digest": "" }),
  };
  for (const [name, fix] of Object.entries(removed)) {
    const message = `${name} is left out: it does not apply to the Karpenter that the block installs.`;
    const found = take(name);
    if (found) notes.push({ from: found.from, isLost: true, message, fix });
  }
  for (const name of ["settings.clusterEndpoint", "settings.clusterCABundle"]) {
    const found = take(name);
    if (found)
      notes.push({ from: found.from, message: `${name} is left out: Karpenter finds that of its own cluster.` });
  }

  const keys = Object.entries(OWN_KEYS).flatMap(([name, key]) => {
    const found = take(name);
    return found ? [[key, found] as const] : [];
  });
  const clusterName = take("settings.clusterName");
  const roleArn = take(["serviceAccount", "annotations", "eks.amazonaws.com/role-arn"]);
  return { keys: Object.fromEntries(keys), values, clusterName, roleArn, notes };
}
