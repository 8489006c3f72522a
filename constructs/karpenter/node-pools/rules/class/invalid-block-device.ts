import { isToken, quote, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

export const invalidBlockDevice: Rule<ClassSubject> = {
  name: "karpenter/invalid-block-device",
  severity: "error",
  summary: "A block device mapping is incomplete, repeats a device, or is a second root volume.",
  *check({ nodeClass: { blockDeviceMappings: devices = [] } }) {
    for (const [index, { deviceName, ebs, rootVolume }] of devices.entries()) {
      const path = ["blockDeviceMappings", index];
      const earlier = devices.slice(0, index);
      if (deviceName === undefined || ebs === undefined) {
        yield {
          path,
          message: "Karpenter cannot launch from a mapping that lacks its device or its volume.",
          fix: "Give both deviceName and ebs.",
        };
      } else if (!isToken(deviceName) && earlier.some((other) => other.deviceName === deviceName)) {
        yield {
          path: [...path, "deviceName"],
          message: `${quote(deviceName)} is mapped already.`,
          fix: "Use another device.",
        };
      }
      if (rootVolume === true && earlier.some((other) => other.rootVolume === true)) {
        yield {
          path: [...path, "rootVolume"],
          message: "Only one volume can hold the kubelet's directory.",
          fix: "Mark just one.",
        };
      }
      if (ebs === undefined || ebs.snapshotID !== undefined) continue;
      if (ebs.volumeSize === undefined) {
        yield {
          path: [...path, "ebs"],
          message: "This volume has neither a size nor a snapshot.",
          fix: 'Add a volumeSize, such as "50Gi".',
        };
      }
      if (ebs.volumeInitializationRate !== undefined) {
        yield {
          path: [...path, "ebs", "volumeInitializationRate"],
          message: "There is no snapshot to copy from.",
          fix: "Add snapshotID, or remove this.",
        };
      }
    }
  },
};
