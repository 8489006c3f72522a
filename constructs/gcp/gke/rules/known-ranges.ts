import { isToken } from "../../../core/tokens";
import { parseRange, type Range } from "../../../core/cidr";
import { isNewNetwork, rangesOf, type NetworkSpec } from "../network";

interface KnownRange {
  /** The range's key under `network`. */
  readonly key: string;
  readonly text: string;
  readonly range: Range;
}

/** A network's ranges, given or default, but for those that only Terraform or the cloud knows. */
export function knownRanges(network: NetworkSpec): KnownRange[] {
  const ranges = isNewNetwork(network) ? rangesOf(network) : { controlPlaneCidr: network.controlPlaneCidr };
  return Object.entries(ranges).flatMap(([key, text]) =>
    text === undefined || isToken(text) ? [] : [{ key, text, range: parseRange(text) }],
  );
}
