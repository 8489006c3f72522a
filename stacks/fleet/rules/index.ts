import type { Problem } from "../../../constructs/core/problem";
import { bootstrapRules } from "../../bootstrap/rules";
import { providerTaken } from "./provider-taken";
import { unknownParityCluster } from "./unknown-parity-cluster";
import { runRules, type Rule } from "../../../constructs/core/rule";
import { namesDifferByCase } from "./names-differ-by-case";
import type { ContentsSpec } from "../../contents/schema";
import type { FleetCluster } from "../cluster-kind";
import { exposedInApplication, unknownInProjectFile } from "./exposed-in-application";
import { exposedPassword } from "./exposed-password";
import { localModule } from "./local-module";
import { noInfraStack } from "./no-infra-stack";
import { noLogin } from "./no-login";
import type { ClusterSubject, FleetSubject } from "./subject";
import { danglingReference } from "./unknown-reference";
import { unsupportedProvider } from "./unsupported-provider";
import { variableDefault } from "./variable-default";

export const fleetRules: Rule<FleetSubject>[] = [
  namesDifferByCase,
  unsupportedProvider,
  variableDefault,
  unknownParityCluster,
];

export const clusterRules: Rule<ClusterSubject & FleetCluster<ContentsSpec>>[] = [
  exposedInApplication,
  unknownInProjectFile,
  noInfraStack,
  danglingReference,
  providerTaken,
  localModule,
  exposedPassword,
  noLogin,
  ...bootstrapRules,
  { ...unsupportedProvider, check: ({ spec }) => unsupportedProvider.check(spec) },
];

export function checkFleetSettings(subject: FleetSubject): Problem[] {
  return runRules(fleetRules, subject);
}
