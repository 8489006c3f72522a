import { hasToken, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

export const invalidNetworking: Rule<ClassSubject> = {
  name: "karpenter/invalid-networking",
  severity: "error",
  summary: "Network interfaces lack the primary one or share a place, or `connectionTracking` sets no timeout.",
  *check({ nodeClass: { networkInterfaces: interfaces = [], connectionTracking } }) {
    if (connectionTracking && Object.values(connectionTracking).every((seconds) => seconds === undefined)) {
      yield { path: ["connectionTracking"], message: "This sets no timeout.", fix: "Give one, or remove the key." };
    }
    if (interfaces.length === 0 || hasToken(interfaces)) return;
    if (
      !interfaces.some(
        (one) => one.networkCardIndex === 0 && one.deviceIndex === 0 && one.interfaceType === "interface",
      )
    ) {
      yield {
        path: ["networkInterfaces"],
        message: "The node would have no primary interface.",
        fix: "Add { networkCardIndex: 0, deviceIndex: 0, interfaceType: interface }.",
      };
    }
    for (const [index, { networkCardIndex, deviceIndex, interfaceType }] of interfaces.entries()) {
      const path = ["networkInterfaces", index];
      const onCard = interfaces.slice(0, index).filter((other) => other.networkCardIndex === networkCardIndex);
      if (onCard.some((other) => other.deviceIndex === deviceIndex)) {
        yield { path, message: "Another interface has this card and device index.", fix: "Use another deviceIndex." };
      } else if (interfaceType === "efa-only" && onCard.some((other) => other.interfaceType === "efa-only")) {
        yield {
          path,
          message: "A network card takes only one Elastic Fabric Adapter.",
          fix: "Use another networkCardIndex.",
        };
      }
    }
  },
};
