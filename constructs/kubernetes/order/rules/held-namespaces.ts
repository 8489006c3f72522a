import { groupBy } from "../../../core/maps";
import type { Path } from "../../../core/path";
import { isToken } from "../../../core/tokens";
import { quote } from "../../../core/wording";
import type { KubernetesObject } from "../../fields";
import { isNamespace, type Step } from "../steps";
import type { OrderSubject } from "./subject";

export const KEEP = "helm.sh/resource-policy";

/** A Namespace among a group's objects. */
interface HeldNamespace {
  readonly group: Step;
  readonly object: KubernetesObject;
  readonly path: Path;
  /** What has made or needed the namespace by the time that the group is installed, as words for a message. */
  readonly maker?: string;
  /** The key of Karpenter or the add-on, when that is the maker. */
  readonly makerKey?: string;
  /** Whether that is a release or a group, whose order the user chooses. */
  readonly isByStep: boolean;
}

export function* heldNamespaces({ order, earlier }: OrderSubject): Iterable<HeldNamespace> {
  const groups = order.steps.filter(({ objects }) => objects.some(isNamespace));
  if (groups.length === 0) return;
  const byNamespace = groupBy(
    order.steps.filter(({ section }) => section === "releases" || section === "manifests"),
    ({ namespace }) => namespace,
  );
  const made = groupBy(
    earlier.filter(({ kind }) => kind === "Namespace"),
    ({ name }) => name,
  );
  for (const group of groups) {
    const waitsForGroup = (key?: string): boolean => {
      const maker = key === undefined ? undefined : order.named(key);
      return maker !== undefined && order.mayComeBefore(group, maker);
    };
    for (const [index, object] of group.objects.entries()) {
      const { name } = object.metadata;
      if (!isNamespace(object) || isToken(name)) continue;
      const step = byNamespace.get(name)?.find((one) => order.comesBefore(one, group));
      const builtIn = made.get(name)?.find(({ key }) => !waitsForGroup(key));
      yield {
        group,
        object,
        path: ["manifests", group.key, "objects", index],
        maker: builtIn?.maker ?? (step && quote(step.key)),
        makerKey: builtIn?.key,
        isByStep: builtIn === undefined,
      };
    }
  }
}
