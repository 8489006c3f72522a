import { definitions } from "../../../constructs/addons";
import { admits, isUnknown } from "../../../constructs/terraform/read/unknown";
import { field, titleOf, variableOf } from "../../live/objects";
import { each, failed, judge, ok, REAPPLY, type Check } from "../finding";
import { withEllipses } from "../stack";
import { workloadsIn } from "../workloads";

/** By chart: the value that names the queue, and the variable that the controller reads it from. */
const CONSUMERS = new Map([
  ["karpenter", { at: "settings.interruptionQueue", variable: "INTERRUPTION_QUEUE" }],
  ...definitions.flatMap(({ chart, queue }) => (queue ? [[chart.name, queue] as const] : [])),
]);

export const queue: Check = async (survey) =>
  each((await workloadsIn(survey)).workloads, async ({ wanted, chart = "", values }) => {
    const consumer = CONSUMERS.get(chart);
    const expected = consumer && field<string>(values, consumer.at);
    if (!consumer || !expected) return [];
    return judge("queue", titleOf(wanted), async () => {
      const live = await survey.object(wanted);
      const name = live && variableOf(live, consumer.variable);
      if (!name)
        return failed(
          `It reads no queue, so it learns of no interruption. The file has ${JSON.stringify(withEllipses(expected))}.`,
          REAPPLY,
        );
      if (!admits(expected, name))
        return failed(`It reads "${name}", and the file has ${JSON.stringify(withEllipses(expected))}.`, REAPPLY);
      return !isUnknown(expected)
        ? ok(name)
        : { status: "skipped", message: `It reads "${name}". Only Terraform knows the right name.` };
    });
  });
