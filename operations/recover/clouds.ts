import { refusal } from "../../constructs/core/problem";
import type { Clouds, GoogleApi } from "../../constructs/terraform/recovery";
import { complaint, runProgram, type ProgramOptions } from "./program";

interface AwsSettings {
  readonly region?: string;
  readonly profile?: string;
  readonly assume_role?: AssumedRole | AssumedRole[];
}

interface AssumedRole {
  readonly role_arn?: string;
  readonly external_id?: string;
  readonly session_name?: string;
}

/** Whom a stack's providers act as. */
export interface ProviderSettings {
  readonly aws?: AwsSettings;
  readonly googleToken?: string;
}

const NOT_IN_AWS = /\((NoSuchEntity|ResourceNotFoundException)\)/;
const ASK_FOR_RIGHTS = "Run this with the credentials that apply the stack, and the right to make that call.";
const ANSWER_MILLISECONDS = 60_000;

export function connectClouds({ aws = {}, googleToken = "" }: ProviderSettings, signal?: AbortSignal): Clouds {
  let identity: Promise<NodeJS.ProcessEnv> | undefined;
  return {
    aws: async (command, input) =>
      callAws({ env: await (identity ??= identityOf(aws, signal)), signal }, command, input),
    google: (api, path) => callGoogle(googleToken, api, path),
  };
}

/** The environment in which the AWS CLI is who the provider is. */
async function identityOf(
  { region, profile, assume_role = [] }: AwsSettings,
  signal?: AbortSignal,
): Promise<NodeJS.ProcessEnv> {
  const place = region ? { AWS_REGION: region, AWS_DEFAULT_REGION: region } : {};
  // For the provider a profile comes before keys in the environment, and for the CLI after them.
  let keys: NodeJS.ProcessEnv = profile ? { AWS_PROFILE: profile, AWS_ACCESS_KEY_ID: undefined } : {};
  for (const { role_arn, external_id, session_name = "keelson-recover" } of [assume_role].flat()) {
    if (!role_arn) continue;
    const input = { RoleArn: role_arn, ExternalId: external_id, RoleSessionName: session_name };
    type Answer = { Credentials: Record<"AccessKeyId" | "SecretAccessKey" | "SessionToken", string> };
    const { Credentials } = await callAws<Answer>({ env: { ...place, ...keys }, signal }, "sts assume-role", input);
    keys = {
      AWS_ACCESS_KEY_ID: Credentials?.AccessKeyId,
      AWS_SECRET_ACCESS_KEY: Credentials?.SecretAccessKey,
      AWS_SESSION_TOKEN: Credentials?.SessionToken,
    };
  }
  return { ...place, ...keys };
}

async function callAws<Answer>(options: ProgramOptions, command: string, input: object = {}): Promise<Partial<Answer>> {
  // As JSON, no name is taken for a flag, for the CLI's shorthand or for a file to read.
  const args = [...command.split(" "), "--cli-input-json", JSON.stringify(input), "--output", "json"];
  const { ok, stdout, stderr } = await runProgram("aws", args, "look for what a killed apply made", options);
  if (ok) return JSON.parse(stdout || "{}") as Answer;
  if (NOT_IN_AWS.test(stderr)) return {};
  throw complaint("recover/look-up-failed", `aws ${command} failed`, stderr, ASK_FOR_RIGHTS);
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
