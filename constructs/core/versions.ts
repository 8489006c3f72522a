/** The provider versions that the prebuilt bindings pin. `providerVersions` overrides them. */
export const PROVIDER_VERSIONS = {
  aws: "6.25.0",
  google: "6.50.0",
  helm: "3.1.1",
  kubernetes: "2.38.0",
} as const;

export type ProviderName = keyof typeof PROVIDER_VERSIONS;

/** Ephemeral resources and S3's own locking came with 1.10. */
export const TERRAFORM_VERSIONS = ">= 1.10";

/** Orders dotted version numbers; a missing part counts as 0, and a leading `v` or a suffix is ignored. */
export function compareVersions(a: string, b: string): number {
  const [left, right] = [numbersOf(a), numbersOf(b)];
  for (let index = 0; index < 3; index++) {
    const difference = (left[index] ?? 0) - (right[index] ?? 0);
    if (difference !== 0) return difference;
  }
  return 0;
}

function numbersOf(version: string): number[] {
  return (/\d+(\.\d+)*/.exec(version)?.[0] ?? "0").split(".").map(Number);
}

/** How many minor versions of Kubernetes `version` is behind `other`. It is negative for one that is ahead. */
export function minorsBehind(version: string, other: string): number {
  return (numbersOf(other)[1] ?? 0) - (numbersOf(version)[1] ?? 0);
}

/** The Kubernetes version after this one: `1.35` for `1.34.2`. */
export function nextMinor(version: string): string {
  return `1.${(numbersOf(version)[1] ?? 0) + 1}`;
}
