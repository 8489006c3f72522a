// Replaces the secrets in a draft with sensitive variables.
import { MASK, maskSecrets, maskText } from "../../constructs/core/masking";
import { isMap, mapValues, valueAt, withValueAt, type AnyMap } from "../../constructs/core/maps";
import type { Path } from "../../constructs/core/path";
import type { ClusterDraft } from "./draft";

/** A shorter secret is recognised only as a whole value, since it would be found inside many harmless ones. */
const SHORTEST_PART = 8;

export class Secrets {
  private readonly long: readonly string[];

  constructor(private readonly known: ReadonlySet<string>) {
    this.long = [...known].filter(({ length }) => length >= SHORTEST_PART);
  }

  isIn(text: string): boolean {
    return this.known.has(text) || this.long.some((secret) => text.includes(secret)) || maskText(text) !== text;
  }

  /** A message that may quote the state. */
  mask(text: string): string {
    return this.long.reduce((rest, secret) => rest.replaceAll(secret, MASK), text);
  }

  settingsOf(draft: ClusterDraft): AnyMap {
    return draft.freeValues.reduce((settings, { path, from, secrets }) => {
      const replace = (value: unknown, masked: unknown, at: Path): unknown => {
        if (Array.isArray(value))
          return value.map((item, index) => replace(item, valueAt(masked, [index]), [...at, index]));
        if (isMap(value))
          return "$variable" in value
            ? value
            : mapValues(value, (item, key) => replace(item, valueAt(masked, [key]), [...at, key]));
        if ((typeof value !== "string" && typeof value !== "number") || value === "") return value;
        const isSecret =
          masked !== value ||
          secrets.includes(value) ||
          secrets.includes(String(value)) ||
          (typeof value === "string" && this.isIn(value));
        return isSecret ? draft.variable(at, from, typeof value === "number" ? "number" : "string") : value;
      };
      const value = valueAt(settings, path);
      if (value === undefined) return settings;
      return withValueAt(settings, path, replace(value, maskSecrets(value), path)) as AnyMap;
    }, draft.settings);
  }
}
