import { isToken, known, type Finding, type Path, type Rule } from "../../../core";
import { dataDeviceOf, isWindows } from "../node-groups/images";
import type { DiskSpec } from "../node-groups/schema";
import { eachNodeGroup, type NewClusterSubject } from "./subject";

const AL2023_SIZE = 20;
const WINDOWS_SIZE = 50;
const SIZES = {
  gp2: { least: 1, most: 16_384 },
  gp3: { least: 1, most: 65_536 },
  io1: { least: 4, most: 16_384 },
  io2: { least: 4, most: 65_536 },
};
const IOPS = {
  gp3: { least: 3000, most: 80_000, perGiB: 500 },
  io1: { least: 100, most: 64_000, perGiB: 50 },
  io2: { least: 100, most: 256_000, perGiB: 1000 },
};

export const invalidDisk: Rule<NewClusterSubject> = {
  name: "eks/invalid-disk",
  severity: "error",
  summary: "A node group's disk is smaller than its image, or has settings that its volume type refuses.",
  check: eachNodeGroup(function* (group) {
    const { disk, volumes, os, ami } = group;
    const imageSize = isWindows(group) ? WINDOWS_SIZE : os === "al2023" ? AL2023_SIZE : 0;
    yield* volumeFaults(disk, ["disk"], ami === undefined ? imageSize : 0);
    for (const [device, volume] of Object.entries(volumes)) {
      const path = ["volumes", device];
      if (device === dataDeviceOf(group) || (device === "/dev/xvda" && os === "bottlerocket")) {
        yield {
          path,
          message: "This device is one of the image's own.",
          fix: 'Size it with "disk", or use "/dev/xvdc".',
        };
      } else yield* volumeFaults(volume, path, 0);
    }
  }),
};

function* volumeFaults(disk: DiskSpec, path: Path, imageSize: number): Iterable<Finding> {
  const { type } = disk;
  const [size, iops, throughput] = [disk.size, disk.iops, disk.throughput].map(known);
  const at = (key: string): Path => [...path, key];
  if (size !== undefined && size < imageSize) {
    yield {
      path: at("size"),
      message: `The image alone takes ${imageSize} GiB, so no node would launch.`,
      fix: `Give at least ${imageSize}.`,
    };
  } else if (size !== undefined && (size < SIZES[type].least || size > SIZES[type].most)) {
    yield {
      path: at("size"),
      message: `EC2 makes ${type} volumes of ${SIZES[type].least} to ${SIZES[type].most} GiB.`,
      fix: 'Stay in that range, or use "gp3".',
    };
  }
  if (disk.throughput !== undefined && type !== "gp3") {
    yield {
      path: at("throughput"),
      message: `A ${type} volume has no setting for throughput.`,
      fix: 'Remove it, or use "gp3".',
    };
  }
  if (type === "gp2") {
    if (disk.iops !== undefined)
      yield { path: at("iops"), message: "A gp2 volume has no setting for IOPS.", fix: 'Remove it, or use "gp3".' };
    return;
  }
  const { least, most, perGiB } = IOPS[type];
  const limit = Math.min(most, Math.max(least, perGiB * (size ?? Infinity)));
  if (type !== "gp3" && disk.iops === undefined) {
    yield { path: at("iops"), message: `An ${type} volume needs its IOPS stated.`, fix: 'Set "iops", or use "gp3".' };
  } else if (iops !== undefined && (iops < least || iops > limit)) {
    yield {
      path: at("iops"),
      message: `This volume takes from ${least} to ${limit} IOPS.`,
      fix: `Stay in that range. Each GiB of "size" allows ${perGiB}.`,
    };
  } else if (type === "gp3" && throughput !== undefined && !isToken(disk.iops) && throughput * 4 > (iops ?? least)) {
    yield {
      path: at("throughput"),
      message: "A gp3 volume moves at most 1 MiB/s for every 4 IOPS.",
      fix: `Set "iops" to ${throughput * 4} or more.`,
    };
  }
}
