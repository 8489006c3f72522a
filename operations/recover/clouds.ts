import { refusal } from "../../constructs/core/problem";
import type { Clouds, GoogleApi } from "../../constructs/terraform/recovery";
import { ASK_FOR_RIGHTS, awsCli, type AwsSettings } from "../live/aws";
import { complaint } from "../live/program";

/** Whom a stack's providers act as. */
export interface ProviderSettings {
  readonly aws?: AwsSettings;
  readonly googleToken?: string;
}

const ANSWER_MILLISECONDS = 60_000;

export function connectClouds({ aws = {}, googleToken = "" }: ProviderSettings, signal?: AbortSignal): Clouds {
  return {
    aws: awsCli(aws, { area: "recover", to: "look for what a killed apply made" }, signal),
    google: (api, path) => callGoogle(googleToken, api, path),
  };
}

async function callGoogle<Answer>(token: string, api: GoogleApi, path: string): Promise<Partial<Answer>> {
  const url = (process.env[api.variable] ?? api.base) + path;
  const request = { headers: { Authorization: `Bearer ${token}` }, signal: AbortSignal.timeout(ANSWER_MILLISECONDS) };
  const response = await fetch(url, request).catch((error: Error) => {
    const { message } = error.cause instanceof Error ? error.cause : error;
    throw refusal("recover/look-up-failed", `${url} cannot be reached: ${message}.`, "Try again.");
  });
  const text = await response.text();
  if (response.ok) return JSON.parse(text) as Answer;
  // An API that the apply has yet to turn on holds nothing.
  if (response.status === 404 || text.includes('"SERVICE_DISABLED"')) return {};
  throw complaint("recover/look-up-failed", `GET ${url} got the status ${response.status}`, text, ASK_FOR_RIGHTS);
}
