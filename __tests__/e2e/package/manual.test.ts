// The manual as a reader follows it: from the packed tarball, in a folder outside the checkout.
import { cpSync, readdirSync, writeFileSync } from "node:fs";
import { basename, join } from "node:path";
import { parse, stringify } from "yaml";
import { snippets } from "../../support/snippets";
import { ACCOUNT, awsInventory, ROOT, startAws, startKubernetes, tempFolder, Terraform } from "../rig";
import { attachKarpenter, KARPENTER_VERSION, needsKarpenter } from "../rig/karpenter";
import { pack, shell, stacksIn } from "./project";

const blocksOf = (page, language) =>
  snippets(language).flatMap(({ place, code }) => (place.startsWith(`docs/${page}.md:`) ? code : []));

let project;
beforeAll(async () => {
  const [folder, tarball] = [tempFolder("reader"), await pack()];
  cpSync(tarball, join(folder, basename(tarball)));
  await shell(folder, blocksOf("installing", "sh")[0]);
  project = join(folder, "clusters");
});

needsKarpenter("modules/karpenter-21_19_0").test("the tutorial goes from credentials to a destroy", async () => {
  const [aws, cluster] = await Promise.all([startAws(), startKubernetes({ scheduler: true })]);
  const fleet = parse(blocksOf("tutorial", "yaml")[0]!);
  const { demo } = fleet.clusters;
  demo.accountId = ACCOUNT;
  demo.karpenter.version = KARPENTER_VERSION;
  const file = join(project, "fleet.yaml");
  writeFileSync(file, stringify(fleet));
  aws.attach("demo", cluster);
  const controller = await attachKarpenter({ aws, cluster, name: "demo", region: demo.region }, [
    "c6g.large",
    "m5.large",
  ]);
  const before = await awsInventory(aws, demo.region);

  // Without a lock file cdktf would ask Terraform's registry.
  await shell(project, "npx cdktf synth");
  for (const name of stacksIn(project)) await new Terraform(join(project, "cdktf.out/stacks", name)).init();

  /** What the reader does by hand or in a browser, or waits for. */
  const BY_HAND: [RegExp, string][] = [
    [/^export AWS_PROFILE=|^aws sso login/, "# $&"],
    [/^npm run deploy$/, "$& -- --auto-approve"],
    [/^npx cdktf destroy .*/, "$& --auto-approve"],
    [/ --watch$/, ""],
    [/^# edit fleet.yaml$/, "sed -i s/m7g.large/m7g.xlarge/ fleet.yaml"],
  ];
  // The reader's profile has a region, which need not be the cluster's.
  const env = { ...aws.env, AWS_DEFAULT_REGION: "us-east-1", CI: "1" };
  const printed = {};
  for (const line of blocksOf("tutorial", "sh").join("").trim().split("\n")) {
    const typed = BY_HAND.reduce((text, [from, to]) => text.replace(from, to), line);
    const isReview = line.includes("keelson diff");
    const { status, output } = await shell(project, typed, { env, allowFailure: isReview });
    expect([line, status]).toEqual([line, isReview ? 3 : 0]);
    printed[line] = output;
    if (line === "npm run deploy") await controller.untilReady();
    if (isReview) await shell(project, "mv deployed.yaml fleet.yaml");
  }

  expect(printed["kubectl get nodes"].match(/ Ready /g)).toHaveLength(2);
  expect(printed["kubectl get nodepools,ec2nodeclasses"].match(/ True /g)).toHaveLength(2);
  // The account has never used Spot, so the controller had to create its role.
  expect(new Set([...controller.front.launched.values()].map((one) => one.capacityType))).toEqual(new Set(["spot"]));
  expect(printed["npx keelson diff deployed.yaml fleet.yaml"]).toContain("m7g.xlarge");
  const spotRole = "iam role/aws-service-role/spot.amazonaws.com/AWSServiceRoleForspot";
  expect(await awsInventory(aws, demo.region)).toEqual([...before, spotRole].sort());
});

describe("with both clouds' bindings", () => {
  const nameOf = (place) => place.replace(/\W/g, "-");
  beforeAll(async () => {
    await shell(project, "npm install @cdktf/provider-google");
    cpSync(join(ROOT, "examples/open-fleet"), join(project, "open-fleet"), { recursive: true });
    for (const { place, code } of snippets("ts")) writeFileSync(join(project, `${nameOf(place)}.ts`), code);
  });

  async function expectStacks(place, command) {
    const CDKTF_OUTDIR = join(tempFolder(nameOf(place)), "out");
    await shell(project, command, { env: { CDKTF_OUTDIR } });
    expect(readdirSync(join(CDKTF_OUTDIR, "stacks"))).not.toEqual([]);
  }

  test("every program has the right types", async () => {
    expect((await shell(project, "npm run --silent typecheck", { allowFailure: true })).output).toBe("");
  });

  test.each(snippets("ts"))("the program at $place synthesizes", ({ place }) =>
    expectStacks(place, `node -r cdktf-keelson/register ${nameOf(place)}.ts`),
  );

  test.each(snippets("yaml"))("the fleet at $place synthesizes", ({ place, code }) => {
    writeFileSync(join(project, "snippet.yaml"), code);
    return expectStacks(place, "node_modules/.bin/keelson synth snippet.yaml");
  });
});
