import { isDeepStrictEqual } from "node:util";
import { isDestructive } from "../../operations/diff/change";
import { diffStacks } from "../../operations/diff/stacks";
import { forcedBy, isEstablished } from "../../operations/diff/terraform/attributes";
import { edited } from "../operations/diff/edit";
import { scratchFile, synthStacks } from "../support/synth";
import { ANOTHER_AWS_REGION, EDITS, EXTRAS } from "./diff/edits";
import { probesOf, withCopies } from "./diff/probes";
import { Workbench } from "./diff/workbench";
import { needs } from "./rig";
import { EXAMPLES } from "./rig/examples";
import { HAS_REAL_MODULE } from "./rig/modules";

const stacksOf = (example: string, edits = {}) => synthStacks(scratchFile(edited(example, edits)));
/** Its plain Terraform brings types of resource that Keelson does not make, and so does not describe. */
const WITH_FOREIGN_TYPES = "open-fleet";
const FLEETS = EXAMPLES.flatMap(({ name }) => /^examples\/(.*)\.yaml$/.exec(name)?.[1] ?? []).filter(
  (name) => name !== WITH_FOREIGN_TYPES,
);
const changes = ({ example, stacks }, stack) =>
  example === stack.example && !isDeepStrictEqual(stack.json, stacks[stack.name]);
const typesOf = ({ json }) => Object.keys(json.resource ?? {});

needs({ upstream: HAS_REAL_MODULE ? [] : ["karpenter-module"] }).describe("keelson diff against real plans", () => {
  let workbench: Workbench;
  let edits;
  let applied;

  beforeAll(async () => {
    edits = Object.entries(EDITS).flatMap(([example, named]) =>
      Object.entries(named).map(([name, edit]) => ({
        example,
        title: `${example}: ${name}`,
        stacks: stacksOf(example, edit),
      })),
    );
    const fleets = [
      ...FLEETS.map((example) => [example, stacksOf(example)]),
      ["extras", stacksOf("operators-adopt", EXTRAS)],
    ];
    const all = fleets.flatMap(([example, named]) =>
      Object.entries(named).map(([name, json]) => ({ example, name, json })),
    );

    // A stack is planned if an edit changes it, or if it has a type of resource that no such stack has.
    const isEdited = (stack) => edits.some((edit) => changes(edit, stack));
    const covered = new Set(all.filter(isEdited).flatMap(typesOf));
    const addsType = (stack) => typesOf(stack).filter((type) => !covered.has(type) && covered.add(type)).length > 0;
    const stacks = all.filter((stack) => typesOf(stack).length > 0 && (isEdited(stack) || addsType(stack)));

    workbench = await new Workbench().start();
    const states = await workbench.statesOf(stacks.map(({ json }) => json));
    applied = stacks.map((stack, index) => ({ ...stack, state: states[index] }));
  });

  test("the table of replacements holds for each attribute of each type of resource", async () => {
    const seen = new Set<string>();
    const scenes = applied.map(({ json, state }) => {
      const probes = state.flatMap(({ address, type, values }) => {
        const of = address.split(".")[1];
        if (address.startsWith("module.") || address.endsWith("]")) return [];
        return probesOf(values, workbench.schemaOf(type), json.resource[type][of]).flatMap((probe) => {
          const key = `${type} ${probe.steps.join(".")} ${probe.after === undefined}`;
          return seen.has(key) ? [] : [{ ...probe, type, of, name: `probe${seen.add(key).size}` }];
        });
      });
      const copies = probes.map(({ type, name, values }) => ({ address: `${type}.${name}`, type, values }));
      return { probes, json: withCopies(json, probes), state: [...state, ...copies] };
    });
    const plans = await workbench.plan(scenes);

    const results = scenes.flatMap(({ probes }, index) =>
      probes.map(({ type, name, steps, before, after, isInUnsetBlock }) => ({
        isInUnsetBlock,
        attribute: `${type} ${steps.join(".")}`,
        type,
        planned: plans[index]!.find(({ address }) => address === `${type}.${name}`)!.change.actions.includes("delete"),
        judged: forcedBy(type, { steps, before, after }) !== undefined,
      })),
    );
    const unedited = plans.flat().filter(({ address }) => !address.includes(".probe"));
    expect(unedited.filter(({ change }) => change.actions.includes("create")).map(({ address }) => address)).toEqual(
      [],
    );
    expect(results.length).toBeGreaterThan(500);
    expect([...new Set(results.map(({ type }) => type))].filter((type) => !isEstablished(type))).toEqual([]);
    const wrong = results.filter(
      ({ planned, judged, isInUnsetBlock }) => planned !== judged && (planned || !isInUnsetBlock),
    );
    expect(wrong.map(({ attribute, planned }) => `${attribute} ${planned ? "replaces" : "does not replace"}`)).toEqual(
      [],
    );
  });

  test("every replace and destroy agrees, on at least 30 edits", async () => {
    const scenes = edits.flatMap((edit) =>
      applied
        .filter((stack) => changes(edit, stack))
        .map(({ name, json, state }) => ({ title: edit.title, name, old: json, json: edit.stacks[name], state })),
    );
    expect(new Set(scenes.map(({ title }) => title)).size).toBe(edits.length);
    expect(edits.length).toBeGreaterThanOrEqual(30);
    const plans = await workbench.plan(scenes);

    // The module's stand-in has other resources than the module.
    const listed = (entries: [string, string, string][]) =>
      [
        ...new Set(
          entries
            .filter(([, address]) => HAS_REAL_MODULE || !address.startsWith("module."))
            .map((entry) => entry.join(" ")),
        ),
      ].sort();
    const planned = scenes.flatMap(({ title }, index) =>
      plans[index]!.filter(({ change }) => change.actions.includes("delete")).map(({ address, change }) => [
        title,
        address.replace(/^((?!module\.).*?)\[.*/, "$1"),
        change.actions.length > 1 ? "replace" : "destroy",
      ]),
    );
    const judged = scenes.flatMap(({ title, name, old, json }) =>
      diffStacks(new Map([[name, old]]), new Map([[name, json]]))
        .filter((change) => isDestructive(change) && change.object === undefined && change.type !== "terraform_data")
        .map(({ address, effect }) => [title, address, effect]),
    );
    expect(planned.length).toBeGreaterThan(100);

    // The AWS provider leaves most resources in their old region, and Helm's knows nothing of clusters. Such a plan
    // understates the edit, so there `diff` must name all that the plan does, and may name more.
    const movesRegion = (entry: string) => entry.includes(ANOTHER_AWS_REGION);
    expect(listed(judged).filter((entry) => !movesRegion(entry))).toEqual(
      listed(planned).filter((entry) => !movesRegion(entry)),
    );
    expect(listed(judged)).toEqual(expect.arrayContaining(listed(planned).filter(movesRegion)));
  });
});
