import { diffStacks } from "../../../operations/diff/stacks";
import { scratchFile, synthStacks } from "../../support/synth";
import { edited } from "./edit";

const originals = new Map();

/** The changes between two stacks written by hand. */
export function changesOf(before, after) {
  const stacks = (json) => new Map(json ? [["test", { terraform: {}, ...json }]] : []);
  return diffStacks(stacks(before), stacks(after));
}

/** The changes that some edits make to an example. */
export function changesTo(example, edits) {
  const stacksOf = (changes) => new Map(Object.entries(synthStacks(scratchFile(edited(example, changes)))));
  if (!originals.has(example)) originals.set(example, stacksOf({}));
  return diffStacks(originals.get(example), stacksOf(edits));
}

/** Each change as `EFFECT ADDRESS PATH`. */
export function summary(changes) {
  return changes.map(({ effect, address, path }) => `${effect} ${address} ${path}`.trim());
}

export function resource(type, config) {
  return { resource: { [type]: { main: config } } };
}

export function release(values, config = {}) {
  return {
    locals: { values },
    ...resource("helm_release", { name: "main", chart: "web", values: ["${jsonencode(local.values)}"], ...config }),
  };
}

export function manifests(...objects) {
  return release({ objects }, { chart: "./assets/keelson-objects" });
}
