import { readdirSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { terraform } from "../../../operations/recover/backend";
import { ScratchPlan } from "../../../operations/recover/scratch-plan";
import { readStacks, StackState } from "../../../operations/recover/state";
import { scratchFolder, synthStacks } from "../../support/synth";

jest.mock("../../../operations/recover/backend");

const FLEET = `version: 1
clusters:
  rig:
    kind: kubernetes
    terraform:
      addons:
        files: [own.tf]
        resource: { terraform_data: { written: { lifecycle: { prevent_destroy: true } } } }
`;
const CARRIED = `resource "terraform_data" "carried" {
  lifecycle { prevent_destroy = true }
}
resource "terraform_data" "open" {
  lifecycle { create_before_destroy = true }
}
`;

test("the plan's copy lifts prevent_destroy in JSON and in .tf files, and the stack itself keeps it", async () => {
  const folder = scratchFolder();
  writeFileSync(join(folder, "fleet.yaml"), FLEET);
  writeFileSync(join(folder, "own.tf"), CARRIED);
  synthStacks(join(folder, "fleet.yaml"), join(folder, "out"));
  const [stack] = readStacks(join(folder, "out"), []);
  const overridesIn = (place) =>
    readdirSync(place)
      .filter((file) => file.endsWith("_override.tf.json"))
      .map((file) => JSON.parse(readFileSync(join(place, file), "utf8")));

  jest.mocked(terraform).mockImplementation((_, { cwd }) => Promise.reject(overridesIn(cwd)));
  const lifted = { lifecycle: { prevent_destroy: false } };
  await expect(new ScratchPlan(stack, {}).plan(new StackState(), new Map())).rejects.toEqual([
    { resource: { terraform_data: { written: lifted, carried: lifted } } },
  ]);
  expect(overridesIn(stack.folder)).toEqual([]);
});
