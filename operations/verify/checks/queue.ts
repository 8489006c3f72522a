import { definitions } from "../../../constructs/addons";
import { admits, isUnknown } from "../../../constructs/terraform/read/unknown";
import { field, titleOf, variableOf } from "../../live/objects";
import { each, failed, judge, ok, REAPPLY, type Check, type Survey } from "../finding";
import { withEllipses } from "../stack";
import { workloadsIn } from "../workloads";

const KARPENTER = { at: "settings.interruptionQueue", variable: "INTERRUPTION_QUEUE" };

/** By chart: the value that names the queue, and the variable that the controller reads it from. */
const CONSUMERS = new Map([
  ["karpenter", KARPENTER],
  ...definitions.flatMap(({ chart, queue }) => (queue ? [[chart.name, queue] as const] : [])),
]);

/** The queue that the running Karpenter controller reads. */
export async function karpenterQueue(survey: Survey): Promise<string | undefined> {
  const controller = (await workloadsIn(survey)).workloads.find(({ chart }) => chart === "karpenter");
  const live = controller && (await survey.object(controller.wanted));
  return live && variableOf(live, KARPENTER.variable);
}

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
