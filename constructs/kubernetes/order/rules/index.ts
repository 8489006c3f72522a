import { isError, runRules, under, type Path, type Problem, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";
import { clusterMadeHere } from "./cluster-made-here";
import { dependencyCycle } from "./dependency-cycle";
import { duplicateRelease } from "./duplicate-release";
import { namespaceExists } from "./namespace-exists";
import { namespaceGoesEarly } from "./namespace-goes-early";
import { ownedTwice } from "./owned-twice";
import { secondController } from "./second-controller";
import { twoOwners } from "./two-owners";
import { unknownDependency } from "./unknown-dependency";

/** The rules that compare all that is installed. Their paths start where the installables' do. */
export const orderRules: Rule<ResolvedCluster>[] = [
  unknownDependency,
  dependencyCycle,
  duplicateRelease,
  ownedTwice,
  secondController,
  twoOwners,
  namespaceExists,
  namespaceGoesEarly,
];

/** They compare the clusters of one app. */
export const appRules = [clusterMadeHere];

/** Every rule about one cluster. `at` is where its own settings stand. */
export function checkResolved(
  cluster: ResolvedCluster,
  isWaived: (problem: Problem) => boolean,
  at: Path = [],
): Problem[] {
  const { platform, installed } = cluster;
  const found = [
    ...under(at, platform.check(cluster)),
    ...installed.flatMap((self) => [
      ...self.check({ self, cluster }),
      ...under(self.path, platform.checkInstalled(cluster, self)),
    ]),
    ...runRules(orderRules, cluster),
  ];
  const isRefused = found.some((problem) => isError(problem) && !isWaived(problem));
  const ofPods = installed.flatMap((self) => runRules(self.podRules, { self, cluster }, self.path));
  // What is waived stays, or its waiver would be reported as unused.
  return [...found, ...ofPods.filter((problem) => !isRefused || isWaived(problem))];
}
