// One probe for each attribute: a copy of a resource whose state differs from its configuration in that alone.
import { mapValues, valueAt } from "../../../constructs/core/maps";
import type { Instance } from "./workbench";

export interface Probe {
  steps: string[];
  /** The attribute in the altered state, and in the configuration. */
  before: unknown;
  after: unknown;
  values: Instance["values"];
  /** The provider may compute such a block, and then sees no difference: only a replacement tells anything. */
  isInUnsetBlock?: boolean;
}

/** What the provider insists on being able to parse, even in a state. */
const OTHER_VALUES = {
  ip_cidr_range: "10.200.0.0/20",
  cidr_block: "10.200.0.0/20",
  ipv6_cidr_block: "2600:1f14:abc:ff00::/64",
  create_duration: "7s",
  destroy_duration: "7s",
};

/** Two large blocks that Keelson never sets, and an attribute for which Helm's provider makes an invalid plan. */
const UNPROBED = ["node_pool", "instance_requirements", "keyring"];

function another(name: string, type, value) {
  if (type === "bool") return !value;
  if (type === "number") return (value ?? 0) + 7;
  if (type === "string" && /arns?$/.test(name)) return "arn:aws:iam::123456789012:role/other";
  if (type === "string") return OTHER_VALUES[name] ?? (/^[[{]/.test(value) ? '{"Id":"other"}' : "other");
  if (typeof type?.[1] !== "string") return undefined;
  const item = another(name, type[1], undefined);
  return type[0] === "map" ? { ...value, other: item } : [...(value ?? []), item];
}

/** The probes of all that can be set in a block, and in the blocks that it holds. */
export function probesOf(values, block, written, steps: string[] = []): Probe[] {
  const own = Object.entries<never>(block.attributes ?? {}).flatMap(([name, { type, computed, write_only }]) => {
    const after = written?.[name] ?? undefined;
    const before = another(name, type, values[name]);
    // A provider takes the state's word for a computed attribute that the configuration leaves out.
    if (before === undefined || write_only || UNPROBED.includes(name) || (computed && after === undefined)) return [];
    return [
      {
        steps: [...steps, name],
        before,
        after: after === undefined ? undefined : values[name],
        values: { ...values, [name]: before },
      },
    ];
  });
  const nested = Object.entries<never>(block.block_types ?? {}).flatMap(([name, inner]) => {
    if (inner.nesting_mode === "single" || UNPROBED.includes(name)) return [];
    const [item = {}, ...rest] = values[name] ?? [];
    const innerWritten = valueAt([written?.[name]].flat(), [0]);
    return probesOf(item, inner.block, innerWritten, [...steps, name]).map((probe) => ({
      ...probe,
      isInUnsetBlock: probe.isInUnsetBlock || innerWritten === undefined,
      values: { ...values, [name]: [probe.values, ...rest] },
    }));
  });
  return [...own, ...nested];
}

/** A stack with more copies of its resources. They have no `lifecycle`, which would hide some differences. */
export function withCopies(json, copies: { type: string; of: string; name: string }[]) {
  const resource = mapValues(json.resource, (ofType: object, type) => ({
    ...ofType,
    ...Object.fromEntries(
      copies
        .filter((copy) => copy.type === type)
        .map(({ of, name }) => [name, { ...ofType[of], lifecycle: undefined, depends_on: undefined }]),
    ),
  }));
  return { ...json, resource };
}
