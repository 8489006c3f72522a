import { formatRange, parseRange, subrange } from "../../../constructs/core/cidr";
import { mapValues, valueAt } from "../../../constructs/core/maps";
import { shortHash } from "../../../constructs/core/names";
import { ACCOUNT } from "../rig";
import { HAS_REAL_MODULE } from "../rig/modules";

/** The blocks that a cloud computes and a configuration refers into. */
const COMPUTED_BLOCKS = {
  identity: [{ oidc: [{ issuer: "https://oidc.eks.example.com/id/0123" }] }],
  certificate_authority: [{ data: "" }],
  resources: [{ autoscaling_groups: [{ name: "group" }], remote_access_security_group_id: "" }],
};

const IPV6_RANGE = "2600:1f14:abc:de00::/56";

/** A value that passes the providers' checks, and is the same wherever one attribute of one resource is meant. */
function madeUp(address: string, attribute: string) {
  const hash = shortHash(address);
  // The Karpenter module's access entry is for its node role.
  if (attribute === "principal_arn") return madeUp(address.replace("aws_eks_access_entry", "aws_iam_role"), "arn");
  if (attribute === "name" && address.startsWith("aws_eks_node_group")) return "group";
  if (/arn$/.test(attribute)) return `arn:aws:iam::${ACCOUNT}:role/${hash}`;
  if (attribute === "ipv6_cidr_block" && address.startsWith("aws_vpc.")) return IPV6_RANGE;
  if (attribute === "id" && address.startsWith("time_sleep.")) return "2026-01-01T00:00:00Z";
  if (attribute === "name" && address.startsWith("google_service_account."))
    return `projects/example-project/serviceAccounts/${madeUp(address, "email")}`;
  if (attribute.endsWith("_version")) return "1";
  if (attribute === "email") return `${hash}@example.iam.gserviceaccount.com`;
  if (attribute === "member") return `serviceAccount:${hash}@example.iam.gserviceaccount.com`;
  if (attribute === "issuer") return COMPUTED_BLOCKS.identity[0]!.oidc[0]!.issuer;
  if (attribute === "name" || attribute === "id" || /(_id|url|self_link)$/.test(attribute)) {
    return address.startsWith("google") ? `projects/example-project/global/networks/n${hash}` : `lt-${hash}`;
  }
  return /policy$/.test(attribute) ? "{}" : "";
}

/** A resource's planned values, with the unknown ones made up. */
export function filledIn(address: string, { after, after_unknown }, schema, stack) {
  const config = valueAt(stack, ["resource", ...address.replace(/\[.*/, "").split(".")]);

  // An attribute that only refers to another gets that one's value.
  const referredTo = (written) => {
    if (Array.isArray(written)) return written.map(referredTo);
    const subnet = /^\$\{cidrsubnet\(aws_vpc\..*ipv6_cidr_block, 8, (\d+)\)\}$/.exec(String(written))?.[1];
    if (subnet) return formatRange(subrange(parseRange(IPV6_RANGE), 8, Number(subnet)));
    const module = /^\$\{(module\.[\w-]+)\.iam_role_arn\}$/.exec(String(written))?.[1];
    if (module) return madeUp(`${module}.aws_iam_role.${HAS_REAL_MODULE ? "controller[0]" : "iam_role"}`, "arn");
    const [, target, attribute] =
      /^\$\{((?!data|local|module|var)\w+\.[\w-]+)\.(?:.*\.)?(\w+)\}$/.exec(String(written)) ?? [];
    if (!target) return undefined;
    return referredTo(valueAt(stack, ["resource", ...target.split("."), attribute!])) ?? madeUp(target, attribute!);
  };
  const fillBlock = (values, unknown, block, written) => ({
    ...mapValues(block.attributes ?? {}, ({ type, nested_type }, name) => {
      if (!JSON.stringify(unknown?.[name] ?? false).includes("true")) return values?.[name] ?? null;
      if (nested_type) return null;
      const own = COMPUTED_BLOCKS[name] ?? madeUp(address, name);
      if (type === "string") return referredTo(written?.[name]) ?? own;
      if (type === "number" || type === "bool") return type === "bool" ? false : Number(own === "1");
      if (Array.isArray(written?.[name])) return referredTo(written[name]).map((item) => item ?? "{}");
      if (name === "triggers") return mapValues(written[name], (text, key) => values[name]?.[key] ?? referredTo(text));
      return type[0] === "map" ? {} : Array.isArray(own) ? own : [];
    }),
    ...mapValues(block.block_types ?? {}, (nested, name) => {
      if (nested.nesting_mode === "single") return values?.[name] ?? null;
      return (values?.[name] ?? []).map((item, index) =>
        fillBlock(item, unknown?.[name]?.[index], nested.block, [written?.[name]].flat()[index]),
      );
    }),
  });
  return fillBlock(after, after_unknown, schema, config);
}
