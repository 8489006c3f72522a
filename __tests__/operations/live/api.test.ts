// A server on loopback that is busy, or has compacted its history, on cue.
import { once } from "node:events";
import { createServer } from "node:http";
import { Api } from "../../../operations/live/api";
import { TYPES } from "../../../operations/live/objects";
import { sender } from "../../../operations/live/request";

const config = {
  getCurrentContext: () => "test",
  applyToFetchOptions: async ({ method }) => ({ method, headers: [] }),
};
const BUSY = [429, { message: "Too many requests" }, { "Retry-After": "0" }];
const page = (names, next = "") => [
  200,
  { items: names.map((name) => ({ metadata: { name } })), metadata: { continue: next } },
];

let server;
afterEach(() => void server.close());

/** Lists nodes from a server that gives these answers in turn, and then its last for ever. */
async function listNodes(...answers) {
  const asked = [];
  server = createServer(({ url }, response) => {
    if (url === "/api/v1") return response.end('{"resources": [{"name": "nodes", "kind": "Node"}]}');
    const [status, body, headers] = answers[asked.push({ url, at: Date.now() }) - 1] ?? answers.at(-1);
    response.writeHead(status, headers).end(JSON.stringify(body));
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  const api = new Api(sender(config, `http://127.0.0.1:${server.address().port}`, 30));
  const names = await api.list(TYPES.node).then(
    (nodes) => nodes.map(({ metadata }) => metadata.name),
    (error) => error.status,
  );
  return { names, asked };
}

test("a 429 is retried after the pause that the server asks for", async () => {
  const { names, asked } = await listNodes([429, {}, { "Retry-After": "1" }], page(["a"]));
  expect(names).toEqual(["a"]);
  expect(asked[1].at - asked[0].at).toBeGreaterThan(900);
});

test("a server that stays busy is given up on", async () => {
  const { names, asked } = await listNodes(BUSY);
  expect([names, asked.length]).toEqual([429, 11]);
});

test("after an expired page token the list is fetched whole, with no object twice", async () => {
  const { names, asked } = await listNodes(page(["a"], "token"), [410, { reason: "Expired" }], page(["a", "b"]));
  expect(names).toEqual(["a", "b"]);
  expect(asked.at(-1).url).not.toMatch(/limit|token/);
});

test("a refusal is not retried", async () => {
  const { names, asked } = await listNodes([403, { message: "forbidden" }]);
  expect([names, asked.length]).toEqual([403, 1]);
});
