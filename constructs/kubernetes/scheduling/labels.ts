// Node labels, and the selector requirements that pods and Karpenter's pools put on them.

export const ARCH = "kubernetes.io/arch";
export const OS = "kubernetes.io/os";
export const HOSTNAME = "kubernetes.io/hostname";
export const ZONE = "topology.kubernetes.io/zone";
export const REGION = "topology.kubernetes.io/region";
export const INSTANCE_TYPE = "node.kubernetes.io/instance-type";

const OTHER_NAMES: ReadonlyMap<string, string> = new Map([
  ["beta.kubernetes.io/arch", ARCH],
  ["beta.kubernetes.io/os", OS],
  ["beta.kubernetes.io/instance-type", INSTANCE_TYPE],
  ["failure-domain.beta.kubernetes.io/zone", ZONE],
  ["failure-domain.beta.kubernetes.io/region", REGION],
  ["topology.ebs.csi.aws.com/zone", ZONE],
]);

/** The stable name of a label that nodes also carry under a deprecated name, or under a storage driver's. */
export function stableName(key: string): string {
  return OTHER_NAMES.get(key) ?? key;
}

/** What a requirement asks of a label. Only Karpenter has `Gte` and `Lte`. */
export interface Test {
  readonly operator: "In" | "NotIn" | "Exists" | "DoesNotExist" | "Gt" | "Lt" | "Gte" | "Lte";
  readonly values: readonly string[];
}

export function isWholeNumber(value: string): boolean {
  return /^\d{1,15}$/.test(value);
}

export function allows(tests: readonly Test[], value: string): boolean {
  return tests.every(({ operator, values }) => {
    if (operator === "In" || operator === "NotIn") return values.includes(value) === (operator === "In");
    if (operator === "Exists" || operator === "DoesNotExist") return operator === "Exists";
    const amount = isWholeNumber(value) ? Number(value) : NaN;
    const bound = Number(values[0]);
    return { Gt: amount > bound, Lt: amount < bound, Gte: amount >= bound, Lte: amount <= bound }[operator];
  });
}

/** The scheduler's reading of a label's value, or of its absence. */
export function meets(tests: readonly Test[], value: string | undefined): boolean {
  if (value !== undefined) return allows(tests, value);
  return tests.every(({ operator }) => operator === "NotIn" || operator === "DoesNotExist");
}

/** One value from each range that these tests tell apart. */
export function tellingValues(tests: readonly Test[]): string[] {
  const named = tests.flatMap(({ values }) => values);
  const beside = named.filter(isWholeNumber).flatMap((value) => [-1, 1].map((step) => String(Number(value) + step)));
  return ["\0any other value", "0", ...named, ...beside];
}

/** Tests as a message shows them: `kubernetes.io/arch In [arm64]`. */
export function describeTests(tests: readonly (Test & { readonly written: string })[]): string {
  const one = ({ written, operator, values }: (typeof tests)[number]): string => {
    const shown = values.length > 6 ? [...values.slice(0, 5), "…"] : values;
    return `${written} ${operator}${shown.length > 0 ? ` [${shown.join(", ")}]` : ""}`;
  };
  return tests.map(one).join(" and ");
}

export const KUBERNETES_DOMAINS = /^([^/]+\.)?(kubernetes|k8s)\.io\//;
/** The parts of Kubernetes' own domains in which a kubelet may label its node. */
export const OPEN_DOMAINS = /^([^/]+\.)?(node|kubelet)\.kubernetes\.io\//;
