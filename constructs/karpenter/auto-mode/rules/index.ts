import type { EksFacts } from "../../../aws/eks/facts";
import { mapValues, runRules, valueAt, type Problem, type Rule } from "../../../core";
import type { NodeClassSpec } from "../../node-pools/class-schema";
import type { NodePoolSpec } from "../../node-pools/pool-schema";
import { nodePoolRules } from "../../node-pools/rules";
import { invalidNodeIdentity } from "../../node-pools/rules/class/invalid-node-identity";
import { invalidSelectorTerm } from "../../node-pools/rules/class/invalid-selector-term";
import { invalidTag } from "../../node-pools/rules/class/invalid-tag";
import { missingSelector } from "../../node-pools/rules/class/missing-selector";
import { noMatchingSubnet } from "../../node-pools/rules/class/no-matching-subnet";
import { nameTooLong } from "../../node-pools/rules/name-too-long";
import type { ClassSubject, PoolSubject } from "../../node-pools/rules/subject";
import { KARPENTER_VERSION } from "../../versions";
import { autoModePoolObject, BUILT_IN_CLASS, type AutoModeClassSpec, type AutoModePoolsSpec } from "../schema";
import { builtInName } from "./built-in-name";
import { foreignLabel, inAutoModeTerms } from "./foreign-label";
import { lifetimeTooLong } from "./lifetime-too-long";
import { notEnabled } from "./not-enabled";
import { podGroupsAlone } from "./pod-groups-alone";

export interface AutoModeSubject {
  readonly autoMode: AutoModePoolsSpec;
  readonly cluster: EksFacts;
}

export const autoModeRules: Rule<AutoModeSubject>[] = [notEnabled, builtInName, podGroupsAlone];
export const autoModePoolRules: Rule<PoolSubject>[] = [lifetimeTooLong, foreignLabel];

/** Karpenter's rules for the fields that both kinds of class have. */
const SHARED_CLASS_RULES: Rule<ClassSubject>[] = [
  nameTooLong,
  invalidNodeIdentity,
  invalidSelectorTerm,
  invalidTag,
  missingSelector,
  noMatchingSubnet,
];

/** Auto Mode's own rules, and all of Karpenter's for a pool. Paths start at the settings of the pools and classes. */
export function checkAutoMode(subject: AutoModeSubject): Problem[] {
  const { autoMode, cluster } = subject;
  const ownClasses = mapValues(autoMode.nodeClasses, asKarpenterClass);
  const hasBuiltInClass = cluster.capacity?.autoMode?.builtInPools.length !== 0;
  const nodeClasses = { ...(hasBuiltInClass && { [BUILT_IN_CLASS]: asKarpenterClass({}) }), ...ownClasses };
  const nodePools = mapValues(autoMode.nodePools, (pool, name) => autoModePoolObject(name, pool).spec as NodePoolSpec);
  const all = { nodePools, nodeClasses, cluster, karpenterVersion: KARPENTER_VERSION };

  const ofClasses = Object.entries(ownClasses).flatMap(([name, nodeClass]) =>
    runRules(SHARED_CLASS_RULES, { ...all, name, nodeClass }, ["nodeClasses", name]),
  );
  const ofPools = Object.entries(nodePools).flatMap(([name, pool]) => {
    const one = { ...all, name, pool, nodeClass: classOf(pool, nodeClasses) };
    const shared = runRules(nodePoolRules, one, ["nodePools", name]).map((problem) => ({
      ...problem,
      message: inAutoModeTerms(problem.message),
      fix: inAutoModeTerms(problem.fix),
    }));
    return [...runRules(autoModePoolRules, one, ["nodePools", name]), ...shared];
  });
  return [...runRules(autoModeRules, subject), ...ofClasses, ...ofPools];
}

/** A class that selects no image, since AWS chooses it. */
function asKarpenterClass(nodeClass: AutoModeClassSpec): NodeClassSpec {
  return { ...nodeClass, amiSelectorTerms: [] };
}

function classOf(pool: NodePoolSpec, classes: Readonly<Record<string, NodeClassSpec>>): NodeClassSpec | undefined {
  const name = String(valueAt(pool, ["template", "spec", "nodeClassRef", "name"]));
  return Object.hasOwn(classes, name) ? classes[name] : undefined;
}
