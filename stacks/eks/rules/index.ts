import type { Problem } from "../../../constructs/core/problem";
import { runRules, type Rule } from "../../../constructs/core/rule";
import { hasIsolatedNodes } from "../isolation";
import { chartOutsideNetwork } from "./chart-outside-network";
import { noPool } from "./no-pool";
import type { EksContentsSubject } from "./subject";
import { unreachableChart } from "./unreachable-chart";
import { unreachableImage } from "./unreachable-image";
import { unreachableService } from "./unreachable-service";
import { noDevicePlugin } from "./no-device-plugin";
import { startupTaintStays } from "./startup-taint-stays";
import { ebsWithoutNodes } from "./ebs-without-nodes";
import { tooManyPods } from "./too-many-pods";
import { sensitiveDeployer } from "./sensitive-deployer";

export const eksContentsRules: Rule<EksContentsSubject>[] = [
  sensitiveDeployer,
  tooManyPods,
  ebsWithoutNodes,
  startupTaintStays,
  noDevicePlugin,
  noPool,
];
export const isolationRules: Rule<EksContentsSubject>[] = [
  unreachableImage,
  unreachableChart,
  chartOutsideNetwork,
  unreachableService,
];

/** The rules that compare a cluster with all that a fleet file puts on it. */
export function checkEksContents(cluster: EksContentsSubject): Problem[] {
  return runRules([...eksContentsRules, ...(hasIsolatedNodes(cluster) ? isolationRules : [])], cluster);
}
