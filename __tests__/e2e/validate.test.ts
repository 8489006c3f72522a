import { validateTogether, validation } from "./validate/stacks";

validation("Terraform validates every example", async () => {
  expect(await validateTogether("terraform")).toEqual([]);
});
