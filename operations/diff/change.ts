import type { Verdict } from "../../constructs/terraform/resource-type";

export { EFFECTS, type Effect, type Verdict } from "../../constructs/terraform/resource-type";

/** A verdict on one value of a resource, or with an empty path on all of it. */
export interface Finding extends Verdict {
  readonly path: string;
  readonly before?: unknown;
  readonly after?: unknown;
  /** The Kubernetes object that the path leads into. Terraform's plan shows only an update of its release. */
  readonly object?: string;
  /** The type of the resource, or the kind and API group of the object. */
  readonly type?: string;
}

export interface Change extends Finding {
  readonly stack: string;
  readonly address: string;
  readonly acknowledged?: true;
}

/** A verdict with those of the hazards that it does not have yet. */
export function withHazards<One extends Verdict>(verdict: One, { fails, risk }: Pick<Verdict, "fails" | "risk">): One {
  return { ...(fails !== undefined && { fails }), ...(risk !== undefined && { risk }), ...verdict };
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

export { some } from "../../constructs/core/wording";
