import { cpSync, existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import ts from "typescript";
import { ROOT, run, tempFolder } from "../rig";
import { npm, npx, pack, shell, stacksIn, startProject } from "./project";

describe("from the tarball that `npm pack` makes", () => {
  let project;
  beforeAll(async () => {
    project = await startProject(await pack(), "eks");
  });

  test("an EKS project synthesizes without the Google binding", () => {
    expect(stacksIn(project)).toEqual(["demo-addons", "demo-infra"]);
    expect(existsSync(join(project, "node_modules/@cdktf/provider-google"))).toBe(false);
  });

  test("a clone checks, synthesizes the same and reviews with no cdktf and no binding", async () => {
    const clone = tempFolder("clone");
    cpSync(project, clone, { recursive: true, filter: (path) => !/node_modules|cdktf\.out/.test(path) });
    expect(readFileSync(join(clone, "package-lock.json"), "utf8")).not.toContain("file:..");
    await npm(clone, "ci", "--omit=dev", "--ignore-scripts");
    const installed = ["cdktf", "cdktf-cli", "constructs", "@cdktf/provider-aws", "@kubernetes/client-node"];
    expect(installed.filter((name) => existsSync(join(clone, "node_modules", name)))).toEqual([]);
    await shell(clone, "npx keelson check && npx keelson synth");
    const read = (folder) => readFileSync(join(folder, "cdktf.out/stacks/demo-addons/cdk.tf.json"), "utf8");
    expect(read(clone)).toBe(read(project));

    await shell(
      clone,
      "git init -q && git add . && git -c user.name=test -c user.email=test@example.com commit -qm Start",
    );
    const edit = (file, change) => writeFileSync(join(clone, file), change(readFileSync(join(clone, file), "utf8")));
    const review = () => shell(clone, "npx keelson pipeline review --base HEAD", { allowFailure: true });
    edit("fleet.yaml", (text) => text.replace("m7g.large", "m7g.xlarge"));
    expect((await review()).stdout).toContain("m7g.xlarge");
    edit("main.ts", (text) => `import "cdktf";\n${text}`);
    const { stdout, stderr } = await review();
    expect(stdout + stderr).toContain("move cdktf, constructs, the bindings");
  });

  test("Node 22 writes the same stacks", async () => {
    const read = (out) => readFileSync(join(project, out, "stacks/demo-addons/cdk.tf.json"), "utf8");
    await run("node", ["-r", "cdktf-keelson/register", "main.ts"], {
      cwd: project,
      env: { CDKTF_OUTDIR: "out-22" },
    });
    expect(read("out-22")).toBe(read("cdktf.out"));
  });

  test("npm test holds each stack to a file of its own, and runs the user's TypeScript tests", async () => {
    const jest = (flags = "") => shell(project, `npm test -- --runInBand ${flags}`, { allowFailure: true });
    const snapshot = (stack) => join(project, `__tests__/stacks/${stack}.json`);
    expect((await jest("--ci")).stderr).toContain("This stack has no snapshot");
    expect((await jest()).stderr).toMatch(/Tests: +4 passed/);
    const written = readFileSync(snapshot("demo-infra"), "utf8");
    expect([written.includes('"aws_eks_cluster"'), written.includes('"//"')]).toEqual([true, false]);

    writeFileSync(snapshot("demo-infra"), written.replace("m7g.large", "m7g.small"));
    writeFileSync(snapshot("gone-infra"), "{}");
    writeFileSync(join(project, "app.ts"), 'export { loadFleet } from "cdktf-keelson/fleet";');
    const own = 'test("mine", (): void => expect(loadFleet("fleet.yaml").fleet?.names).toEqual(["other"]));';
    writeFileSync(join(project, "__tests__/own.test.ts"), `import { loadFleet } from "../app.js";\n${own}`);
    expect(await jest()).toMatchObject({ status: 1, stderr: expect.stringMatching(/Tests: +3 failed, 2 passed/) });
    expect((await jest("--updateSnapshot")).stderr).toMatch(/\+ +"demo",[^]*Tests: +1 failed, 4 passed/);
    expect([readFileSync(snapshot("demo-infra"), "utf8"), existsSync(snapshot("gone-infra"))]).toEqual([
      written,
      false,
    ]);
  });

  test("its editor schema is where the file says", () => {
    expect(
      existsSync(join(project, /\$schema=(\S+)/.exec(readFileSync(join(project, "fleet.yaml"), "utf8"))![1]!)),
    ).toBe(true);
  });

  test("for a GKE cluster there, the app asks for its binding, and the command needs none", async () => {
    const fleet = join(ROOT, "examples/gke-pools.yaml");
    const options = { cwd: project, allowFailure: true, env: { KEELSON_FLEET: fleet, CDKTF_OUTDIR: "other" } };
    const { status, stderr } = await run(process.execPath, ["-r", "cdktf-keelson/register", "main.ts"], options);
    expect([status, stderr]).toEqual([1, expect.stringContaining("npm install @cdktf/provider-google")]);
    expect((await npx(project, "keelson", "synth", fleet, "--out", "other")).stdout).toContain("cdk.tf.json");
  });

  test("its types catch a wrong prop, and show a prop's comment on hover", () => {
    const file = join(project, "typed.ts");
    writeFileSync(
      file,
      'import type { KarpenterProps } from "cdktf-keelson/aws";\nexport const props: Partial<KarpenterProps> = { replicas: "2" };\n',
    );
    const typed = ts.createProgram([file, join(project, "main.ts")], {
      strict: true,
      skipLibCheck: true,
      module: ts.ModuleKind.Node16,
      types: [],
    });
    const checker = typed.getTypeChecker();
    const [props] = checker.getExportsOfModule(checker.getSymbolAtLocation(typed.getSourceFile(file)!)!);
    const replicas = checker.getTypeOfSymbol(props!).getProperty("replicas")!;
    expect(ts.getPreEmitDiagnostics(typed).map(({ messageText }) => messageText)).toEqual([
      "Type 'string' is not assignable to type 'number'.",
    ]);
    expect(ts.displayPartsToString(replicas.getDocumentationComment(checker))).toMatch(/^How many controllers run/);
  });
});
