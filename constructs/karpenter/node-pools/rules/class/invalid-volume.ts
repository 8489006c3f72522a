import { isToken, known, type Rule } from "../../../../core";
import { amountOf } from "../../../../kubernetes/quantity";
import type { NodeClassSpec } from "../../class-schema";
import type { ClassSubject } from "../subject";

type Volume = NonNullable<NonNullable<NodeClassSpec["blockDeviceMappings"]>[number]["ebs"]>;

// Only floors and ratios: AWS raises the ceilings from time to time.
const LEAST_GIB: Record<string, number> = { io1: 4, io2: 4, st1: 125, sc1: 125 };
const IOPS_PER_GIB: Record<string, number> = { gp3: 500, io1: 50, io2: 1000 };
const LEAST_PROVISIONED_IOPS = 100;
const GP3_BASE = { iops: 3000, throughput: 125 };

export const invalidVolume: Rule<ClassSubject> = {
  name: "karpenter/invalid-volume",
  severity: "error",
  summary: "A volume's size, IOPS, throughput or key does not suit its type, so EC2 would refuse every launch.",
  *check({ nodeClass }) {
    for (const [index, { ebs }] of (nodeClass.blockDeviceMappings ?? []).entries()) {
      for (const [key, message, fix] of ebs ? faultsOf(ebs) : []) {
        yield { path: ["blockDeviceMappings", index, "ebs", key], message, fix };
      }
    }
  },
};

function* faultsOf(ebs: Volume): Iterable<[key: keyof Volume, message: string, fix: string]> {
  if (ebs.kmsKeyID !== undefined && ebs.encrypted !== true) {
    yield ["kmsKeyID", "EC2 takes a key only for a volume that is marked as encrypted.", "Add encrypted: true."];
  }
  const type = known(ebs.volumeType);
  if (type === undefined) return;
  const gib = Math.ceil((amountOf(ebs.volumeSize ?? "") ?? Infinity) / 2 ** 30);
  const [iops, throughput] = [known(ebs.iops), known(ebs.throughput)];
  const [least = 1, ratio] = [LEAST_GIB[type], IOPS_PER_GIB[type]];

  if (gib < least) yield ["volumeSize", `This is too small for ${type}.`, `Write "${least}Gi" or more.`];
  if (ratio === undefined) {
    if (iops) yield ["iops", `${type} volumes have no provisioned IOPS.`, 'Remove it, or use "gp3".'];
  } else if (type !== "gp3" && !isToken(ebs.iops) && (iops ?? 0) < LEAST_PROVISIONED_IOPS) {
    yield ["iops", `${type} volumes need provisioned IOPS.`, `Give iops, from ${LEAST_PROVISIONED_IOPS} up.`];
  } else if (iops !== undefined && iops > Math.max(gib * ratio, type === "gp3" ? GP3_BASE.iops : 0)) {
    yield [
      "iops",
      `${type} gives at most ${ratio} IOPS for each GiB.`,
      `Lower it, or write a volumeSize of "${Math.ceil(iops / ratio)}Gi".`,
    ];
  }

  if (!throughput) return;
  if (type !== "gp3") yield ["throughput", "Only gp3 volumes have provisioned throughput.", 'Remove it, or use "gp3".'];
  else if (throughput < GP3_BASE.throughput) yield ["throughput", "This is below gp3's least.", "Write 125 or more."];
  else if (!isToken(ebs.iops) && throughput * 4 > Math.max(iops ?? 0, GP3_BASE.iops)) {
    yield ["throughput", "gp3 needs four IOPS for each MiB a second.", `Lower it, or write iops: ${throughput * 4}.`];
  }
}
