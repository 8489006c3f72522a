import { isToken, quote, type Rule } from "../../../core";
import { CATALOGUE_DATE } from "../../catalogue.generated";
import { isCustom, machineTypes } from "../../machines";
import type { NodePoolSubject } from ".";
import { isOfSettledFamily, machineTypeFix } from "./no-such-machine-type";

export const unknownMachineType: Rule<NodePoolSubject> = {
  name: "gke/unknown-machine-type",
  severity: "warning",
  summary: "A machine type is missing from Keelson's table, so it is either new or misspelt.",
  *check({ pool: { machineType } }) {
    if (
      isToken(machineType) ||
      isCustom(machineType) ||
      isOfSettledFamily(machineType) ||
      machineTypes().has(machineType)
    )
      return;
    yield {
      path: ["machineType"],
      message: `Compute Engine had no ${quote(machineType)} on ${CATALOGUE_DATE}.`,
      fix: `${machineTypeFix(machineType)} Waive the rule if the type is newer.`,
    };
  },
};
