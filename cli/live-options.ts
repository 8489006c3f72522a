import { InvalidArgumentError, Option } from "commander";
import { quote } from "../constructs/core/wording";
import type { ChosenContext } from "../operations/live/connect";

export function kubeconfigOption(): Option {
  return new Option("--kubeconfig <file>", "the kubeconfig (default: the fleet file's, KUBECONFIG or ~/.kube/config)");
}

export function requestTimeoutOption(): Option {
  return new Option("--request-timeout <duration>", "how long to wait for each answer of the API server")
    .argParser(durationArgument)
    .default("30s");
}

export function printContext({ cluster, context, server }: ChosenContext): void {
  process.stderr.write(`Using the context ${quote(context)} (${server}) for ${cluster}.\n`);
}

export function durationArgument(value: string): string {
  if (/^(?=.*[1-9])(\d{1,2}h)?(\d{1,4}m)?(\d{1,5}s)?$/.test(value)) return value;
  throw new InvalidArgumentError('Write hours, minutes and seconds, such as "90s" or "15m".');
}
