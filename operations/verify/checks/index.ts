import type { Check, Finding, Survey } from "../finding";
import { controllers } from "./controllers";
import { objects } from "./objects";
import { gkePools, kubernetesVersion } from "./platform";
import { queue } from "./queue";
import { releases } from "./releases";
import { serviceAccounts } from "./service-accounts";
import { karpenterObjects, operators } from "./strays";

const unnamed: Check = async ({ expected }) =>
  expected.unnamed.map((subject) => ({
    check: "release",
    subject,
    status: "skipped",
    message: "Only Terraform knows its name.",
  }));

const CHECKS = [
  kubernetesVersion,
  releases,
  unnamed,
  controllers,
  serviceAccounts,
  queue,
  objects,
  karpenterObjects,
  operators,
  gkePools,
];

/** Runs every check. None of them writes to the cluster. */
export async function runChecks(survey: Survey): Promise<Finding[]> {
  return (await Promise.all(CHECKS.map((check) => check(survey)))).flat();
}
