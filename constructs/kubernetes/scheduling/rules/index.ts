import type { Problem } from "../../../core/problem";
import { runRules, type Rule } from "../../../core/rule";
import { unschedulable, type SchedulingSubject } from "./unschedulable";

export const schedulingRules: Rule<SchedulingSubject>[] = [unschedulable];

export function checkScheduling(subject: SchedulingSubject): Problem[] {
  return runRules(schedulingRules, subject);
}
