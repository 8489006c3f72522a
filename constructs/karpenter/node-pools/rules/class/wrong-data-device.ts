import { isToken, quote, type Rule } from "../../../../core";
import { familyOf, familyOfAlias, type ClassSubject } from "../subject";

const DEVICES: Record<string, string> = { AL2: "/dev/xvda", AL2023: "/dev/xvda", Bottlerocket: "/dev/xvdb" };

export const wrongDataDevice: Rule<ClassSubject> = {
  name: "karpenter/wrong-data-device",
  severity: "warning",
  summary:
    "No block device mapping is for the disk that holds images and pods' storage, such as Bottlerocket's `/dev/xvdb`.",
  *check({ nodeClass }) {
    const { blockDeviceMappings: devices = [], instanceStorePolicy } = nodeClass;
    // Another image than Amazon's may keep its root anywhere, but Bottlerocket's layout is fixed.
    const family = familyOf(nodeClass) === "Bottlerocket" ? "Bottlerocket" : familyOfAlias(nodeClass);
    if (family === undefined || devices.length === 0 || instanceStorePolicy !== undefined) return;
    const wanted = DEVICES[family] ?? "/dev/sda1";
    const root = devices.findIndex(({ rootVolume, deviceName }) => rootVolume === true && deviceName === "/dev/xvda");
    if (family === "Bottlerocket" && root >= 0 && devices.some(({ deviceName }) => deviceName === wanted)) {
      yield {
        path: ["blockDeviceMappings", root, "rootVolume"],
        message: "Karpenter counts this volume as the pods' storage, and on Bottlerocket it holds only the system.",
        fix: `Move "rootVolume" to ${quote(wanted)}.`,
      };
    }
    const mayHoldPods = ({ deviceName = wanted, rootVolume }: (typeof devices)[number]): boolean =>
      isToken(deviceName) || wanted.endsWith(deviceName) || (rootVolume === true && family !== "Bottlerocket");
    if (devices.some(mayHoldPods)) return;
    yield {
      path: ["blockDeviceMappings"],
      message: `${family} keeps images and pods' storage on ${wanted}, which would stay at the image's own size.`,
      fix: `Map ${quote(wanted)}.`,
    };
  },
};
