// Runs the tutorial's offline steps, and the Jest examples, in a project that holds the tutorial's fleet file.
import { execFileSync } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { diff } from "../operations";
import { keelson } from "./support/cli";
import { snippets } from "./support/snippets";
import { scratchFile } from "./support/synth";

const snippetsOf = (page, language) => snippets(language).filter(({ place }) => place.startsWith(`docs/${page}.md:`));

const fleet = snippetsOf("tutorial", "yaml")[0]!.code;
const file = scratchFile(fleet);
const project = dirname(file);

beforeAll(() => {
  const containers = [{ name: "web", image: "web", resources: { requests: { cpu: "3" } } }];
  mkdirSync(join(project, "k8s"));
  writeFileSync(
    join(project, "k8s/web.json"),
    JSON.stringify({ apiVersion: "v1", kind: "Pod", metadata: { name: "web" }, spec: { containers } }),
  );
  const settings = ["user.name=test", "user.email=test@example.com", "commit.gpgSign=false"];
  const git = (...args) =>
    execFileSync("git", [...settings.flatMap((setting) => ["-c", setting]), ...args], { cwd: project, stdio: "pipe" });
  git("init");
  git("add", ".");
  git("commit", "--message", "Start");
  git("update-ref", "refs/remotes/origin/main", "HEAD");
});

test("the tutorial's costs are those that capacity prints", async () => {
  const { stdout } = await keelson("capacity", file);
  const shown = snippetsOf("tutorial", "console")[0]!.code.split("\n").slice(1);
  expect(shown.filter((line) => line.trim() !== "…" && !stdout.includes(line))).toEqual([]);
});

test("the tutorial's edit replaces the node group and changes the cost", () => {
  const { changes, capacity } = diff(file, scratchFile(fleet.replace("m7g.large", "m7g.xlarge")));
  expect(changes).toContainEqual(
    expect.objectContaining({ address: expect.stringMatching(/^aws_eks_node_group\./), effect: "replace" }),
  );
  expect(JSON.stringify(capacity)).toContain("fixed cost");
});

describe.each(snippetsOf("testing-your-app", "js"))("the example at $place", ({ code }) => {
  new Function("require", "__dirname", code)(require, join(project, "__tests__"));
});
