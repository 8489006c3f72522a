// The transport of Terraform Cloud's API, on loopback: service discovery, a bearer token, and JSON:API documents.
import { randomUUID } from "node:crypto";
import { createServer } from "node:https";
import { buffer } from "node:stream/consumers";
import { internet, listen } from "../rig";

export interface Answer {
  status: number;
  body?: object | string | Buffer;
  headers?: Record<string, string>;
}

/** `ids` are the path's `*` parts, and `data` is the primary data of the request's document. */
type Handler = (request: { ids: string[]; data; query: URLSearchParams; content: Buffer }) => Answer | Promise<Answer>;

export const document = (data: object, status = 200): Answer => ({ status, body: { data } });
export const failure = (status: number, title: string): Answer => ({
  status,
  body: { errors: [{ status: String(status), title }] },
});
export const NOT_FOUND = failure(404, "not found");
export const newId = (prefix: string) => `${prefix}-${randomUUID().replaceAll("-", "").slice(0, 16)}`;

export class Api {
  readonly token = randomUUID();
  hostname!: string;
  /** Requests that no route took, or whose handler threw. */
  readonly faults: string[] = [];
  private readonly routes: [RegExp, Handler][] = [];

  async start() {
    const { key, cert } = await (await internet()).authority.issue("127.0.0.1");
    const server = createServer({ key, cert }, async (request, response) => {
      const { status, body, headers } = await this.answer(request).catch((error): Answer => {
        this.faults.push(`${request.method} ${request.url}: ${error.stack}`);
        return failure(400, String(error));
      });
      const isDocument = typeof body === "object" && !Buffer.isBuffer(body);
      response
        .writeHead(status, { ...(isDocument && { "content-type": "application/vnd.api+json" }), ...headers })
        .end(isDocument ? JSON.stringify(body) : body);
    });
    this.hostname = `127.0.0.1:${await listen(server)}`;

    const headers = { "content-type": "application/json" };
    this.route("GET /.well-known/terraform.json", () => ({ status: 200, headers, body: { "tfe.v2": "/api/v2/" } }));
    this.on("GET /ping", () => ({ status: 204, headers: { "TFP-API-Version": "2.6" } }));
    return this;
  }

  /** The environment of someone who is logged in. */
  get env() {
    return { [`TF_TOKEN_${this.hostname.replaceAll(".", "_")}`]: this.token };
  }

  /** Serves an endpoint, such as `GET /runs/*`. */
  on(endpoint: string, handler: Handler) {
    this.route(endpoint.replace(" ", " /api/v2"), handler);
  }

  /** An address for an upload, a download or a log. Knowing it is enough, as with Terraform Cloud's signed URLs. */
  link(method: "GET" | "PUT", handler: Handler) {
    const path = `/object/${randomUUID()}`;
    this.route(`${method} ${path}`, handler);
    return `https://${this.hostname}${path}`;
  }

  private route(endpoint: string, handler: Handler) {
    this.routes.push([new RegExp(`^${endpoint.replaceAll("*", "([^/]+)")}$`), handler]);
  }

  private async answer(request): Promise<Answer> {
    const { pathname, searchParams: query } = new URL(request.url, "https://host");
    const content = await buffer(request);
    const isApi = pathname.startsWith("/api/");
    if (isApi && request.headers.authorization !== `Bearer ${this.token}`) return failure(401, "unauthorized");
    for (const [pattern, handler] of this.routes) {
      const ids = pattern.exec(`${request.method} ${pathname}`)?.slice(1);
      const data = ids && isApi && content.length > 0 ? JSON.parse(content.toString())?.data : undefined;
      if (ids) return handler({ ids, data, query, content });
    }
    throw new Error("This endpoint is not served.");
  }
}
