import { EXAMPLES } from "./rig";
import { stacksOf, validateAlone, validateTogether, validation } from "./validate/stacks";

for (const example of EXAMPLES) {
  validation(`Terraform validates each stack of ${example.name} as a root module`, async () => {
    for (const stack of await stacksOf(example)) {
      expect({ [stack.name]: await validateAlone(stack, "terraform") }).toEqual({ [stack.name]: [] });
    }
  });
}

validation("OpenTofu validates every example", async () => {
  expect(await validateTogether("tofu")).toEqual([]);
});
