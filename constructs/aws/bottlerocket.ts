// Bottlerocket's user data, which is TOML, for node groups and Karpenter's node classes alike.
import { isMap, listOf, quote, valueAt, type AnyMap, type Finding, type Path } from "../core";

/** The tables under `settings` whose values must all be strings. */
const TEXT_TABLES = [
  "kernel.sysctl",
  ...["node-labels", "kube-reserved", "system-reserved", "eviction-hard"].map((table) => `kubernetes.${table}`),
];

type Toml = typeof import("smol-toml", { with: { "resolution-mode": "import" } });

function toml(): Toml {
  return require("smol-toml") as Toml;
}

export function parseSettings(userData: string): AnyMap {
  // Integers stay apart from floats, so that both are printed as they were written.
  return toml().parse(userData, { integersAsBigInt: true });
}

/** The settings in any user data. Where that is not TOML there are none, and `settingsFaults` says why. */
export function bottlerocketSettings(userData = ""): AnyMap {
  try {
    return userData ? parseSettings(userData) : {};
  } catch {
    return {};
  }
}

export function tablesOutsideSettings(userData?: string): Finding[] {
  const keys = Object.keys(bottlerocketSettings(userData)).filter((key) => key !== "settings");
  if (keys.length === 0) return [];
  return [
    {
      path: ["userData"],
      message: `Only the tables under [settings] reach a Bottlerocket node, so ${listOf(keys, "and")} would be lost.`,
      fix: "Use Bottlerocket's own settings, such as [settings.kubernetes] or [settings.container-runtime].",
    },
  ];
}

export function printSettings(settings: AnyMap): string {
  return toml().stringify(settings, { numbersAsFloat: true });
}

/** What would keep a node with this user data from booting or joining. */
export function* settingsFaults(userData: string, path: Path): Iterable<Finding> {
  let document: AnyMap;
  try {
    document = parseSettings(userData);
  } catch (error) {
    // The rest of the message quotes the text, which may hold a secret.
    const { message, line } = error as Error & { line: number };
    const cause = message.replace(/^Invalid TOML document: |\n[^]*/g, "");
    yield {
      path,
      message: `Bottlerocket's user data is TOML, and its line ${line} is not: ${cause}.`,
      fix: "Write tables such as [settings.kubernetes]. A script goes in a bootstrap container.",
    };
    return;
  }
  for (const table of TEXT_TABLES) {
    const values = valueAt(document, ["settings", ...table.split(".")]);
    for (const [key, value] of Object.entries(isMap(values) ? values : {})) {
      if (typeof value === "string") continue;
      yield {
        path,
        message: `Bottlerocket takes only strings in [settings.${table}], and ${quote(key)} is not one, so the node would never join.`,
        fix: isMap(value) ? "Put the whole key in quotes, dots and all." : "Put the value in quotes.",
      };
    }
  }
}
