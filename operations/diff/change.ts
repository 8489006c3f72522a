/** The effects, worst first. */
export const EFFECTS = ["destroy", "replace", "rolls-nodes", "update", "create"] as const;
export type Effect = (typeof EFFECTS)[number];

/** What an edit does, and the reason in one line. */
export interface Verdict {
  readonly effect: Effect;
  readonly why: string;
  readonly widensIam?: true;
}

/** A verdict on one value of a resource, or with an empty path on all of it. */
export interface Finding extends Verdict {
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
  /** The Kubernetes object that the path leads into. Terraform's plan shows only an update of its release. */
  readonly object?: string;
}

export interface Change extends Finding {
  readonly stack: string;
  readonly address: string;
  readonly acknowledged?: true;
}

export function isDestructive({ effect }: Verdict): boolean {
  return effect === "destroy" || effect === "replace";
}

export function needsAcknowledging(change: Change): boolean {
  return isDestructive(change) && !change.acknowledged;
}

/** How a change's resource is named on the command line. */
export function targetOf({ stack, address }: Change): string {
  return `${stack}:${address}`;
}

/** Orders by effect, and within one puts clusters first and then nodes, ahead of the many parts that follow them. */
export function worstFirst(a: Change, b: Change): number {
  const weight = ({ address, object = "" }: Change): number => {
    if (/^(aws_eks|google_container)_cluster\./.test(address) || object.startsWith("Cluster[")) return 2;
    return Number(/^\w+_node_(group|pool)\./.test(address) || object.startsWith("NodePool["));
  };
  return EFFECTS.indexOf(a.effect) - EFFECTS.indexOf(b.effect) || weight(b) - weight(a);
}

/** The first few names, and how many more there are. */
export function some(names: readonly string[], limit = 4): string {
  const distinct = [...new Set(names)];
  const rest = distinct.length - limit;
  return distinct.slice(0, limit).join(", ") + (rest > 0 ? ` and ${rest} more` : "");
}
