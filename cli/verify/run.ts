import { mirrored } from "../../constructs/kubernetes/mirrors";
import { EXIT } from "../exit";
import { loadClusters } from "../../operations/live/clusters";
import { connect, type Access } from "../../operations/live/connect";
import { printJson } from "../report";
import { runChecks } from "../../operations/verify/checks";
import { expectedOn } from "../../operations/verify/expected";
import type { Status } from "../../operations/verify/finding";
import { printFindings, printScaleResult, tallyOf } from "./report";
import { ScaleTest } from "../../operations/verify/scale-test";
import { choosePool, PAUSE_IMAGE } from "../../operations/verify/scale-test/workload";
import { surveyOf } from "../../operations/verify/survey";

/** As a shell reports Ctrl-C. */
const INTERRUPTED = 130;

export interface VerifyOptions extends Access {
  readonly strict?: boolean;
  readonly scaleTest?: boolean;
  readonly nodePool?: string;
  readonly cpu: string;
  readonly timeout?: string;
  readonly format: "text" | "json";
}

export async function runVerify(file: string, name: string, options: VerifyOptions): Promise<void> {
  const { fleet, clusters } = loadClusters(file, [name]);
  const [cluster] = clusters;
  const expected = expectedOn(fleet, cluster);
  const pool = options.scaleTest ? choosePool(expected, options.nodePool) : undefined;
  const connection = await connect(cluster, fleet.names, options);

  const checks = await runChecks(surveyOf(cluster, expected, connection));
  const isText = options.format === "text";
  if (isText) {
    printFindings(checks);
    process.stderr.write(`${name}: ${tallyOf(checks)}\n`);
  }
  const image = mirrored(PAUSE_IMAGE, fleet.settings.mirrors.images);
  const scaleTest = pool && (await new ScaleTest(connection.api, pool, { ...options, image }).run());
  if (isText && scaleTest) printScaleResult(scaleTest);

  const failing: Status[] = options.strict ? ["failed", "unchecked", "warning"] : ["failed", "unchecked"];
  const ok = !checks.some(({ status }) => failing.includes(status)) && (scaleTest?.status ?? "passed") === "passed";
  if (!ok) process.exitCode = scaleTest?.status === "interrupted" ? INTERRUPTED : EXIT.errors;
  if (isText) return;
  printJson({
    cluster: name,
    context: connection.context,
    server: connection.server,
    ok,
    checks: checks.map(({ check, subject, status, message, details = [], fix = null }) => ({
      check,
      subject,
      status,
      message,
      details,
      fix,
    })),
    scaleTest,
  });
}
