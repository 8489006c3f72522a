// compatibility/0.1.0 holds that release's examples, each beside the stacks that the release made of it. Never edit them.
import { readdirSync, readFileSync } from "node:fs";
import { join } from "node:path";
import { diffStacks } from "../operations/diff/stacks";
import { synthApp, synthStacks } from "./support/synth";

const RELEASED = join(__dirname, "../compatibility/0.1.0");

const addressesIn = ({ resource = {}, module = {} }) => [
  ...Object.entries(resource).flatMap(([type, blocks]) => Object.keys(blocks).map((name) => `${type}.${name}`)),
  ...Object.keys(module).map((name) => `module.${name}`),
];

describe.each(readdirSync(RELEASED).filter((name) => !name.endsWith(".json")))(
  "an upgrade of %s from 0.1.0",
  (name) => {
    const file = join(RELEASED, name);
    const isApp = name.endsWith(".ts");
    const released = JSON.parse(readFileSync(file.replace(/\.\w+$/, ".json"), "utf8"));
    let current;

    beforeAll(() => {
      current = isApp ? synthApp(() => require(file)) : synthStacks(file);
      // An app with no backend of its own gets CDKTF's, whose path is this checkout's.
      if (isApp) for (const json of Object.values(current)) delete json.terraform.backend;
    });

    test.each(Object.keys(released))("%s keeps its state's place, and every address or a `moved` block", (stack) => {
      const { terraform, moved = [] } = current[stack];
      const kept = [...addressesIn(current[stack]), ...moved.map(({ from }) => from)];
      expect(addressesIn(released[stack]).filter((address) => !kept.includes(address))).toEqual([]);
      expect(terraform.backend ?? terraform.cloud).toEqual(
        released[stack].terraform.backend ?? released[stack].terraform.cloud,
      );
    });

    test("replaces nothing, destroys nothing and rolls no node", () => {
      const changes = diffStacks(new Map(Object.entries(released)), new Map(Object.entries(current)));
      expect(
        changes
          .filter(({ effect }) => effect !== "create" && effect !== "update")
          .map(({ effect, stack, address, path, why }) => `${effect} ${stack}:${address} ${path}: ${why}`),
      ).toEqual([]);
    });
  },
);
