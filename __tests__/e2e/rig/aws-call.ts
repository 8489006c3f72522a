export interface Caller {
  endpoint: string;
  region: string;
  /** moto checks no signature, and finds the account and role by this alone. */
  accessKey: string;
}

/** One raw call. `action` is a JSON API's target, a query API's action, or a REST API's `GET /path`. */
export async function callAws(
  { endpoint, region, accessKey }: Caller,
  service: string,
  action: string,
  input: object = {},
) {
  const [method, path] = action.includes(" ") ? action.split(" ") : ["POST", "/"];
  const headers: Record<string, string> = {
    authorization: `AWS4-HMAC-SHA256 Credential=${accessKey}/20260101/${region}/${service}/aws4_request, Signature=0`,
    "content-type": "application/json",
  };
  let body = method === "POST" ? JSON.stringify(input) : undefined;
  if (/^\w+\.\w+$/.test(action)) {
    Object.assign(headers, { "x-amz-target": action, "content-type": "application/x-amz-json-1.0" });
  } else if (path === "/") {
    headers["content-type"] = "application/x-www-form-urlencoded";
    body = new URLSearchParams({ Action: action, ...input }).toString();
  }
  const response = await fetch(endpoint + path, { method, headers, body });
  const text = await response.text();
  if (!response.ok) throw new Error(`${service} ${action} answered ${response.status}: ${text}`);
  return text.startsWith("{") ? JSON.parse(text) : text;
}

/** The text of the first element of this name in a query API's answer. */
export function element(name: string, xml: string) {
  return new RegExp(`<${name}>(.*?)<`).exec(xml)![1]!;
}

/** The text of every element of this name. */
export function elements(name: string, xml: string) {
  return [...xml.matchAll(new RegExp(`<${name}>(.*?)<`, "g"))].map((match) => match[1]!);
}

/** The role or user behind credentials, as `ACCOUNT/NAME`. */
export async function principalOf(caller: Caller) {
  const arn = element("Arn", await callAws(caller, "sts", "GetCallerIdentity"));
  return principalIn(arn.replace(/(assumed-role\/[^/]+).*/, "$1"));
}

export function principalIn(arn: string) {
  return `${arn.split(":")[4]}/${arn.split("/").at(-1)}`;
}
