import type { Path } from "../../../core/path";
import { isToken } from "../../../core/tokens";
import { quote } from "../../../core/wording";
import type { KubernetesObject } from "../../fields";
import { awaitedBy, isNamespace, withImpliedOrder, type Step } from "../steps";
import type { OrderSubject } from "./subject";

export const KEEP = "helm.sh/resource-policy";

/** A Namespace among a group's objects. */
interface HeldNamespace {
  readonly group: Step;
  readonly object: KubernetesObject;
  readonly path: Path;
  /** What has made or needed the namespace by the time that the group is installed, as words for a message. */
  readonly maker?: string;
  /** Whether that is a release or a group, whose order the user chooses. */
  readonly isByStep: boolean;
}

export function* heldNamespaces({ steps, earlier }: OrderSubject): Iterable<HeldNamespace> {
  if (!steps.some(({ objects }) => objects.some(isNamespace))) return;
  const ordered = withImpliedOrder(steps);
  for (const group of ordered) {
    for (const [index, object] of group.objects.entries()) {
      const { name } = object.metadata;
      if (!isNamespace(object) || isToken(name)) continue;
      const awaited = awaitedBy([group], ordered);
      const step = ordered.find((one) => one !== group && one.namespace === name && awaited.has(one.key));
      const builtIn = earlier.find((one) => one.kind === "Namespace" && one.name === name)?.maker;
      yield {
        group,
        object,
        path: ["manifests", group.key, "objects", index],
        maker: builtIn ?? (step && quote(step.key)),
        isByStep: builtIn === undefined,
      };
    }
  }
}
