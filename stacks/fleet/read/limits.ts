/** The most that a file may hold. A fleet of 1,000 clusters, each written out in full, is a fifth of these or less. */
export const LIMITS = {
  bytes: 4 * 1024 * 1024,
  /** Lines, keys and list entries, counted by their punctuation before parsing, which bounds the parser's memory. */
  marks: 600_000,
  depth: 64,
  /** Values and characters once every alias is expanded. */
  values: 1_000_000,
  characters: 32 * 1024 * 1024,
  /** Profiles that one cluster is merged from. */
  profiles: 64,
  /** All values files and manifests together. */
  includedBytes: 16 * 1024 * 1024,
  /** All clusters together, each with its own copy of its profiles and files. */
  fleet: { values: 10_000_000, characters: 512 * 1024 * 1024 },
} as const;
