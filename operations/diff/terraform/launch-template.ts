import { some, type Finding, type Verdict } from "../change";
import { fieldOf, isSame, valuesAt, type Difference } from "../../../constructs/core/differences";
import { providerOf, type Block, type Configuration } from "../../../constructs/terraform/read/configuration";
import type { StackReader } from "../../../constructs/terraform/read/stack";

/** The attributes that change without making a new version. */
const UNVERSIONED = ["name", "name_prefix", "description", "default_version", "update_default_version"];

/** An edit of a launch template rolls the node groups that follow its versions. */
export function judgeTemplateEdit(block: Block, edit: Difference, stack: Configuration): Verdict | undefined {
  return UNVERSIONED.includes(fieldOf(edit.steps)) ? undefined : newVersion(block, stack);
}

/** A provider's default tags reach every resource, and on a launch template even a tag makes a new version. */
export function defaultTagFindings(block: Block, old: StackReader, fresh: StackReader): Finding[] {
  const [before, after] = [old, fresh].map(
    (side) => valuesAt(side.provider(providerOf(block)), ["default_tags", "tags"])[0],
  );
  const verdict = isSame(before, after) ? undefined : newVersion(block, fresh.configuration);
  return verdict ? [{ path: "tags_all", before, after, ...verdict }] : [];
}

function newVersion({ address, type }: Block, { blocks }: Configuration): Verdict | undefined {
  if (type !== "aws_launch_template") return undefined;
  const follows = (version: unknown): boolean => String(version).includes(`${address}.`);
  const groups = [...blocks.values()]
    .filter((other) => other.type === "aws_eks_node_group")
    .filter(({ config }) => valuesAt(config, ["launch_template", "version"]).some(follows))
    .map((group) => group.address);
  if (groups.length === 0) return undefined;
  return {
    effect: "rolls-nodes",
    why: `The template gets a new version, so EKS replaces the nodes of ${some(groups)}.`,
  };
}
