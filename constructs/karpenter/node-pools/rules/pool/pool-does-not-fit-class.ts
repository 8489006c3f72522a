import { known, quote, type Finding, type Rule } from "../../../../core";
import { choiceOf, instanceConditions, narrowsInstances, valuesAmong } from "../../../model/instance-types";
import { ARCH, CAPACITY_TYPE, OS, REQUIREMENTS, validRequirements, valuesLeft } from "../../../model/requirements";
import type { NodeClassSpec } from "../../class-schema";
import { familyOf, type PoolSubject } from "../subject";

export const poolDoesNotFitClass: Rule<PoolSubject> = {
  name: "karpenter/pool-does-not-fit-class",
  severity: "error",
  summary: "A pool wants an operating system, an architecture or reserved capacity that its node class cannot give.",
  *check({ pool, nodeClass }) {
    if (nodeClass === undefined) return;
    const sound = validRequirements(pool);
    const family = familyOf(nodeClass);
    const isWindows = family?.startsWith("Windows");
    const { name } = pool.template.spec.nodeClassRef;
    const finding = (key: string, has: string, fix: string): Finding => ({
      path: sound.get(key)?.at(-1)?.path ?? REQUIREMENTS,
      message: `The node class ${quote(name)} has ${has}, which this pool rules out, so it would never launch a node.`,
      fix,
    });
    const rulesOut = (offered: readonly string[], left: readonly string[] | undefined): boolean =>
      left !== undefined && left.length > 0 && !left.some((value) => offered.includes(value));
    const left = (key: string): string[] | undefined => valuesLeft(key, sound.get(key));

    const system = isWindows ? "windows" : "linux";
    if (family !== undefined && rulesOut([system], left(OS))) {
      yield finding(
        OS,
        `${system} images, as its family is ${family}`,
        `Allow ${quote(system)}, or name another class.`,
      );
    }

    const arch = isWindows ? "amd64" : architectureOf(nodeClass);
    const onInstances = arch === undefined ? undefined : instanceConditions(pool);
    const choice = onInstances && narrowsInstances(onInstances) ? choiceOf(onInstances) : undefined;
    if (
      arch !== undefined &&
      rulesOut([arch], (choice?.isClosed ? valuesAmong(choice, ARCH) : undefined) ?? left(ARCH))
    ) {
      yield finding(ARCH, `only ${arch} images`, `Allow ${arch} instances, or name another class.`);
    }

    if (
      nodeClass.capacityReservationSelectorTerms === undefined &&
      rulesOut(["spot", "on-demand"], left(CAPACITY_TYPE))
    ) {
      const fix =
        'Give the class capacityReservationSelectorTerms. Reserved Instances and Savings Plans are "on-demand".';
      yield finding(CAPACITY_TYPE, "only on-demand and Spot capacity", fix);
    }
  },
};

/** The one architecture that the names of all of a class's images spell out, if they do. */
function architectureOf({ amiSelectorTerms }: NodeClassSpec): string | undefined {
  const found = amiSelectorTerms.map(({ name, ssmParameter }) => {
    const text = known(ssmParameter ?? name) ?? "";
    const [isArm, isX86] = [/arm64|aarch64/.test(text), /x86_64|amd64/.test(text)];
    return isArm === isX86 ? undefined : isArm ? "arm64" : "amd64";
  });
  return new Set(found).size === 1 ? found[0] : undefined;
}
