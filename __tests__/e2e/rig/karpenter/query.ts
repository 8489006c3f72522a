// AWS's query protocol, which EC2 and IAM speak: a flat form in, and XML out.
import type { Reply } from "../eks-objects";

export type Tags = Record<string, string>;

/** Nests a form: `Tag.1.Key=a` and `Tags.member.1.Key=a` become lists of maps. */
export function parseForm(body: string) {
  const root = {};
  for (const [name, value] of new URLSearchParams(body)) {
    const steps = name.split(".").flatMap((step) => (step === "member" ? [] : /^\d+$/.test(step) ? +step - 1 : step));
    steps.reduce(
      (parent, step, at) =>
        (parent[step] ??= at === steps.length - 1 ? value : typeof steps[at + 1] === "number" ? [] : {}),
      root,
    );
  }
  return root;
}

/** The reverse of `parseForm`, for EC2. */
export function toForm(value: unknown, name = ""): Record<string, string> {
  if (value === undefined) return {};
  if (typeof value !== "object") return { [name]: String(value) };
  const inner = Object.entries(value!).map(([key, item]) =>
    toForm(item, [name, Array.isArray(value) ? +key + 1 : key].filter(Boolean).join(".")),
  );
  return Object.assign({}, ...inner);
}

export const tagsOf = (list: Tags[] = []): Tags => Object.fromEntries(list.map(({ Key, Value }) => [Key, Value ?? ""]));

/** The tags that a request's `TagSpecification` gives to one type of resource. */
export const tagsFor = (type: string, { TagSpecification = [] }) =>
  tagsOf(TagSpecification.find(({ ResourceType }) => ResourceType === type)?.Tag);

function xml(value: unknown): string {
  if (Array.isArray(value)) return value.map((item) => `<item>${xml(item)}</item>`).join("");
  if (typeof value !== "object") return String(value);
  return Object.entries(value!)
    .map(([name, item]) => `<${name}>${xml(item)}</${name}>`)
    .join("");
}

export const xmlReply = (root: string, content: object | string, status = 200): Reply => ({
  status,
  headers: { "content-type": "text/xml" },
  body: xml({ [root]: content }),
});

export const ec2Error = (status: number, Code: string, Message: string) =>
  xmlReply("Response", { Errors: { Error: { Code, Message } } }, status);
