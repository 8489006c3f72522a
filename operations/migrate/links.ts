// Which resource a value names, so that a reference can stand in its place.
import { getOrInsert, mapLeaves, parseJson, type AnyMap } from "../../constructs/core";
import { textAt, type StateResource } from "../../constructs/terraform/migration";
import { hasUnknown } from "../../constructs/terraform/read/unknown";
import { attributeMarks } from "./state";

export interface Link {
  readonly target: StateResource;
  /** As an expression has it: `vpc_config[0].cluster_security_group_id`. */
  readonly attribute: string;
}

/** The attributes by which one resource names another, the most usual first. */
const NAMES = ["arn", "name", "metadata[0].name", "id", "self_link", "email", "member"];
/** What a resource has made on the side. */
const MADE: Readonly<Record<string, readonly string[]>> = {
  aws_vpc: ["default_route_table_id", "default_network_acl_id"],
  aws_eks_cluster: ["vpc_config[0].cluster_security_group_id"],
};
/** Can name nothing else, wherever it stands. Any other name counts only in an argument that is called after its type. */
const UNIQUE = /^(arn:|https:|projects\/|serviceAccount:)|gserviceaccount\.com$|^[a-z]+-[0-9a-f]{8,}$|^[0-9a-f-]{36}$/;
const FREE_TEXT = /(^|\.)(tags?|tags_all|description|labels|annotations)(\.|$)/;

export class Links {
  private readonly byValue = new Map<string, Link[]>();
  private readonly targets = new Map<StateResource, Set<StateResource>>();

  constructor(
    resources: readonly StateResource[],
    private readonly areRelated: (state: string, other: string) => boolean,
  ) {
    // A bucket's policy has the ID of its bucket, whose type is the shorter.
    for (const target of resources.toSorted((a, b) => a.type.length - b.type.length)) {
      // A target's ARN is that of its queue, and a grant's member that of its account.
      if (/^aws_cloudwatch_event_target$|_iam_(member|binding)$/.test(target.type)) continue;
      for (const attribute of [...NAMES, ...(MADE[target.type] ?? [])]) {
        const value = textAt(target.values, attribute.replaceAll("[0]", ""));
        if (value !== undefined && !hasUnknown(value))
          getOrInsert(this.byValue, value, () => []).push({ target, attribute });
      }
    }
  }

  /** `field` is the argument that holds the text, such as `launch_template.id` or `network.subnetIds`. */
  find(text: string, field: string, from: Pick<StateResource, "state">): Link | undefined {
    if (FREE_TEXT.test(field)) return undefined;
    const words = field.split(/[._]|(?=[A-Z])/).map((word) => word.toLowerCase());
    const noun = words.findLast((word) => !/^(names?|ids?|arns?)$/.test(word));
    const named = (this.byValue.get(text) ?? []).filter(
      ({ target }) =>
        UNIQUE.test(text) ||
        (target.type.replace(/_v\d$/, "").endsWith(`_${noun}`) && this.areRelated(from.state, target.state)),
    );
    const [first, second] = named.filter(({ target }, index) => target !== named[index - 1]?.target);
    // Two regions or projects can each have one of a name.
    const isAmbiguous = !UNIQUE.test(text) && second !== undefined;
    return first?.target === from || isAmbiguous ? undefined : first;
  }

  /** The resources that one names, also inside its policies. */
  targetsOf(from: StateResource): ReadonlySet<StateResource> {
    return getOrInsert(this.targets, from, () => this.search(from));
  }

  private search(from: StateResource): Set<StateResource> {
    const targets = new Set<StateResource>();
    const visit = (values: unknown, field?: string): unknown =>
      mapLeaves(values, (leaf, path) => {
        if (typeof leaf !== "string") return;
        const at = field ?? path.filter((step) => typeof step === "string").join(".");
        const link = this.find(leaf, at, from);
        if (link) targets.add(link.target);
        else if (leaf.startsWith("{") && field === undefined) visit(parseJson(leaf), at);
      });
    visit(argumentsOf(from));
    return targets;
  }
}

/** Without what the provider fills in, such as a role's attached policies. */
function argumentsOf({ type, values }: StateResource): AnyMap {
  const marks = attributeMarks(type) ?? [];
  return Object.fromEntries(Object.entries(values).filter(([key]) => key !== "id" && !marks.includes(`-${key}`)));
}
