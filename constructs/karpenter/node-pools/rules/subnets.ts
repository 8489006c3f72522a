import { hasToken } from "../../../core/tokens";
import type { EksFacts } from "../../../aws/eks/facts";
import type { NodeClassSpec } from "../class-schema";

type Tags = Readonly<Record<string, string>>;

/** Which of the subnets that Keelson makes a class selects, or `undefined` when synth cannot tell. */
export function selectedSubnets(
  { subnetSelectorTerms }: NodeClassSpec,
  { network }: EksFacts,
): { private: boolean; public: boolean } | undefined {
  if (network === undefined) return undefined;
  if (subnetSelectorTerms === undefined) return { private: true, public: false };
  const { privateSubnetTags, publicSubnetTags } = network;
  if (hasToken([subnetSelectorTerms, privateSubnetTags, publicSubnetTags])) return undefined;
  if (
    subnetSelectorTerms.some(
      ({ id, tags = {} }) => id !== undefined || "Name" in tags || Object.keys(tags).length === 0,
    )
  ) {
    return undefined;
  }
  const selects = (actual: Tags): boolean =>
    subnetSelectorTerms.some(({ tags = {} }) =>
      Object.entries(tags).every(([key, value]) =>
        value === "*"
          ? Object.keys(actual).some((one) => matches(key, one))
          : Object.hasOwn(actual, key) && matches(value, actual[key] ?? ""),
      ),
    );
  return { private: selects(privateSubnetTags), public: selects(publicSubnetTags) };
}

/** Matches as an EC2 filter does, where `*` stands for any text and `?` for at most one character. */
function matches(filter: string, text: string): boolean {
  // The positions in the text that the filter so far can end at. A regular expression could take exponential time.
  let ends = [0];
  for (const sign of filter.split("")) {
    const [first = Infinity] = ends;
    const next = (end: number): boolean => {
      if (sign === "*") return end >= first;
      return sign === "?"
        ? ends.includes(end) || ends.includes(end - 1)
        : ends.includes(end - 1) && text[end - 1] === sign;
    };
    ends = Array.from({ length: text.length + 1 }, (_, end) => end).filter(next);
  }
  return ends.includes(text.length);
}

/** The zones that a class's nodes can start in, when Keelson makes the subnets that it selects. */
export function zonesOf(nodeClass: NodeClassSpec | undefined, cluster: EksFacts): readonly string[] | undefined {
  const zones = nodeClass && selectedSubnets(nodeClass, cluster) && cluster.network?.zones;
  return zones?.length && !hasToken(zones) ? zones : undefined;
}
