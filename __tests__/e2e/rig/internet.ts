import { createServer } from "node:http";
import { createServer as createTlsServer } from "node:https";
import { isIP } from "node:net";
import { createSecureContext, type SecureContext } from "node:tls";
import { makeAuthority } from "./certificates";
import { ChartRegistry } from "./chart-registry";
import { listen } from "./resources";

const NOT_CHART_HOSTS =
  /(^|\.)(amazonaws\.com(\.cn)?|api\.aws|googleapis\.com|google\.com|internal|hashicorp\.com|terraform\.io|opentofu\.org)$/;

const BUCKET_TAGS = /^http:\/\/\d{12}\.127\.0\.0\.1:\d+\/v20180820\/tags\//;

let shared: ReturnType<typeof start> | undefined;

/**
 * What the programs see in place of the internet: a proxy that forwards nothing. It refuses clouds and Terraform's
 * registries, and answers for any other host as a chart repository and an OCI registry.
 */
export function internet() {
  return (shared ??= start());
}

async function start() {
  const authority = await makeAuthority();
  const charts = new ChartRegistry();
  /** Hosts that a program asked for and was refused. */
  const refused: string[] = [];
  /** Addresses that a program asked the chart registry for. */
  const requested: string[] = [];

  /** The hosts that are served even if they are a cloud's, and the Authorization header that each asks for. */
  const logins = new Map<string, string | undefined>();

  const contexts = new Map<string, Promise<SecureContext>>();
  const chartServer = createTlsServer({
    SNICallback(host, done) {
      if (!contexts.has(host)) contexts.set(host, authority.issue(host).then(createSecureContext));
      contexts.get(host)!.then((context) => done(null, context), done);
    },
  }).on("request", (request, response) => {
    requested.push(`https://${request.headers.host}${request.url}`);
    const login = logins.get(request.headers.host!);
    if (login && request.headers.authorization !== login) {
      response.writeHead(401, { "www-authenticate": 'Basic realm="charts"' }).end();
      return;
    }
    charts.answer(request.url!).then(
      (reply) => (reply ? response.writeHead(200, reply.headers).end(reply.body) : response.writeHead(404).end()),
      (error) => response.writeHead(400).end(String(error)),
    );
  });

  const proxy = createServer((request, response) => {
    // S3 Control puts the account before the endpoint's host, so the provider's look at a bucket's tags ends up here.
    if (request.method === "GET" && BUCKET_TAGS.test(request.url!)) {
      response.end("<ListTagsForResourceResult><Tags/></ListTagsForResourceResult>");
      return;
    }
    refused.push(request.headers.host!);
    response.writeHead(403).end();
  }).on("connect", (request, socket) => {
    const { hostname } = new URL(`https://${request.url}`);
    if (isIP(hostname) || (NOT_CHART_HOSTS.test(hostname) && !logins.has(hostname))) {
      refused.push(hostname);
      socket.end("HTTP/1.1 403 Forbidden\r\n\r\n");
    } else {
      socket.write("HTTP/1.1 200 OK\r\n\r\n");
      chartServer.emit("connection", socket);
    }
  });

  const address = `http://127.0.0.1:${await listen(proxy)}`;
  const env = {
    HTTP_PROXY: address,
    HTTPS_PROXY: address,
    NO_PROXY: "127.0.0.1,localhost",
    SSL_CERT_FILE: authority.certFile,
  };
  return { env, authority, charts, refused, requested, logins };
}

/** Serves a chart folder under the name and version in its Chart.yaml, at any https:// or oci:// address. */
export async function serveChart(folder: string) {
  (await internet()).charts.add(folder);
}

/** Answers for a region's OIDC issuer, whose certificate the EKS modules read for its thumbprint. */
export async function serveIssuer(region: string) {
  (await internet()).logins.set(`oidc.eks.${region}.amazonaws.com`, undefined);
}

/** Makes a host, even one of a cloud's registries, serve charts only to this user. */
export async function demandLogin(host: string, username: string, password: string) {
  (await internet()).logins.set(host, `Basic ${btoa(`${username}:${password}`)}`);
}
