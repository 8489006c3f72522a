// The official client supplies the credentials, certificates and proxy. Its typed calls are passed over: they drop and
// rename fields, which would look like drift, and they have no time-out.
import { setTimeout as sleep } from "node:timers/promises";
import type { KubeConfig } from "@kubernetes/client-node" with { "resolution-mode": "import" };
import { KeelsonError, maskText, parseJson, quote, refusal } from "../../constructs/core";
import type { Method, Send } from "./api";

/** As many as kubectl makes. */
const MOST_RETRIES = 10;
const LONGEST_PAUSE_SECONDS = 30;

/** The server answered, and said no. */
export class ApiError extends KeelsonError {
  constructor(
    readonly status: number,
    readonly reason: string,
  ) {
    const [rule, fix] =
      status === 403
        ? ["live/forbidden", "Ask for that permission, or use a context that has it."]
        : ["live/request-failed", "Try again, and look at the API server's health."];
    super([{ rule, severity: "error", path: [], message: reason, fix }]);
  }
}

/** Sends JSON to the server of a kubeconfig's current context. */
export function sender(config: KubeConfig, server: string, timeoutSeconds: number): Send {
  const { default: fetch } = require("node-fetch") as typeof import("node-fetch");
  const context = quote(config.getCurrentContext());
  const send = async (method: Method, path: string, body: unknown, retries: number): Promise<unknown> => {
    const credentials = await config.applyToFetchOptions({ method }).catch((error: Error) => {
      // A parser's message quotes the plugin's output, which may be a token.
      const cause = error instanceof SyntaxError ? "its plugin printed no JSON" : maskText(error.message.trim());
      const message = `The context ${context} gives no credentials: ${cause}`;
      throw refusal("live/no-credentials", message, "Install its credential plugin, or log in again.");
    });
    const signal = AbortSignal.timeout(timeoutSeconds * 1000);
    const headers = {
      ...Object.fromEntries(credentials.headers as Iterable<[string, string]>),
      Accept: "application/json",
      "Content-Type": method === "PATCH" ? "application/merge-patch+json" : "application/json",
      "User-Agent": "keelson",
    };
    const exchange = async (): Promise<{ status: number; text: string; retryAfter: string | null }> => {
      const request = { ...credentials, headers, signal, body: JSON.stringify(body), redirect: "manual" as const };
      const response = await fetch(server + path, request);
      return { status: response.status, text: await response.text(), retryAfter: response.headers.get("Retry-After") };
    };
    const { status, text, retryAfter } = await exchange().catch((error: NodeJS.ErrnoException) => {
      const cause = signal.aborted
        ? `no answer in ${timeoutSeconds}s`
        : error.message.replace(/^.*? reason: /, "") || error.code;
      const message = `${maskText(server)}, of the context ${context}, cannot be reached: ${cause}.`;
      const fix = /CERT|SIGNATURE/.test(error.code ?? "")
        ? "Write the kubeconfig again: the cluster may have been made anew."
        : "See that the cluster runs, and that this machine may reach its endpoint.";
      throw refusal("live/unreachable", message, fix);
    });
    // The server turned the request away before doing anything, so a write is safe to repeat too.
    if (status === 429 && retries < MOST_RETRIES) {
      await sleep(Math.min(Number(retryAfter ?? NaN) >= 0 ? Number(retryAfter) : 1, LONGEST_PAUSE_SECONDS) * 1000);
      return send(method, path, body, retries + 1);
    }
    if (status === 401) {
      const message = `The cluster does not accept the credentials of the context ${context}.`;
      throw refusal(
        "live/unauthorized",
        message,
        "Log in again, and see that this identity has access to the cluster.",
      );
    }
    const answer = parseJson(text) as { message?: string } | undefined;
    if (status < 300 && answer !== undefined) return answer;
    throw new ApiError(status, answer?.message ?? `${method} ${path} got the status ${status}, and no JSON.`);
  };
  return (method, path, body) => send(method, path, body, 0);
}
