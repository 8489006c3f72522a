// What holds for a Helm release on any kind of cluster.
import { readFileSync, symlinkSync } from "node:fs";
import { join } from "node:path";
import {
  keelson,
  type Kubernetes,
  makeChart,
  offlineEnv,
  Project,
  ROOT,
  run,
  startKubernetes,
  tempFolder,
  waitFor,
} from "./rig";

const TEMPLATES = {
  "secret.yaml": `apiVersion: v1
kind: Secret
metadata: { name: {{ .Release.Name }} }
stringData: {{ toJson .Values.secrets }}`,
  "deployment.yaml": `apiVersion: apps/v1
kind: Deployment
metadata: { name: {{ .Release.Name }} }
spec:
  replicas: {{ .Values.replicas | default 1 }}
  selector: { matchLabels: { app: {{ .Release.Name }} } }
  template:
    metadata: { labels: { app: {{ .Release.Name }} } }
    spec: { containers: [{ name: app, image: {{ .Values.image | default .Release.Name }} }] }`,
};

let cluster: Kubernetes;
beforeAll(async () => {
  cluster = await startKubernetes();
});

function fleetWith(name, release, variables = {}) {
  const releases = { [name]: { chart: makeChart("app", "1.0.0", TEMPLATES), ...release } };
  return { version: 1, variables, clusters: { rig: { kind: "kubernetes", kubeconfig: cluster.kubeconfig, releases } } };
}

async function statusOf(name) {
  const { body } = await cluster.request("GET", `/api/v1/secrets?labelSelector=owner=helm,name=${name}`);
  return body.items.at(-1)?.metadata.labels.status;
}

test.concurrent("a sensitive variable reaches a chart, and shows in neither the JSON nor any plan", async () => {
  const password = 'pa,ss"${x}\\0123';
  const variables = { password: { sensitive: true }, replicas: { type: "number", default: 2 } };
  const values = { secrets: { password: { $variable: "password" } }, replicas: { $variable: "replicas" } };
  const project = new Project({ env: { TF_VAR_password: password } });
  const stack = (await project.synth(fleetWith("variables", { values }, variables))).stack("rig-addons");

  const created = await stack.apply();
  expect(atob((await cluster.get("secret", "variables")).data.password)).toBe(password);
  expect((await cluster.get("deployment", "variables")).spec.replicas).toBe(2);
  expect(await stack.drift()).toBe("");

  const updated = await stack.apply({ env: { TF_VAR_replicas: "3" } });
  expect((await cluster.get("deployment", "variables")).spec.replicas).toBe(3);
  const destroyed = await stack.destroy();
  for (const text of [JSON.stringify(stack.config), created.output, updated.output, destroyed.output]) {
    expect(text).not.toContain("pa,ss");
  }
});

test.concurrent("the same apply succeeds after a failed install, and after a failed upgrade", async () => {
  const project = new Project();
  for (const image of ["failed-install", "failed-upgrade"]) {
    const stack = (await project.synth(fleetWith("failing", { timeout: "20s", values: { image } }))).stack(
      "rig-addons",
    );
    cluster.brokenImages.add(image);
    await stack.apply({ allowFailure: true });
    expect(await statusOf("failing")).toBe("failed");

    cluster.brokenImages.delete(image);
    await stack.apply();
    expect(await statusOf("failing")).toBe("deployed");
    expect(await stack.drift()).toBe("");
  }
});

test.concurrent(
  "going back to the old values succeeds after each failed upgrade, and leaves the chart's values alone",
  async () => {
    const project = new Project();
    const apply = async (image, options?) =>
      (await project.synth(fleetWith("reverted", { timeout: image === "good" ? "5m" : "3s", values: { image } })))
        .stack("rig-addons")
        .apply(options);
    cluster.brokenImages.add("bad");
    await apply("good");
    for (let round = 0; round < 2; round++) {
      await apply("bad", { allowFailure: true });
      expect(await statusOf("reverted")).toBe("failed");
      await apply("good");
      expect((await cluster.get("deployment", "reverted")).spec.template.spec.containers[0].image).toBe("good");
    }
    expect(await project.stack("rig-addons").drift()).toBe("");
    expect(JSON.parse((await cluster.helm(["get", "values", "reverted", "-o", "json"])).stdout)).toEqual({
      image: "good",
    });
  },
);

async function killWhen(stack, isTime) {
  const kill = new AbortController();
  const applying = stack.apply({ signal: kill.signal, allowFailure: true });
  await waitFor("the moment to kill", isTime);
  kill.abort();
  await applying;
}

async function killWhileHelmWaits(stack, name, image, namespace = "default") {
  cluster.brokenImages.add(image);
  await killWhen(stack, async () =>
    JSON.stringify(await cluster.get("deployment", name, "-n", namespace)).includes(image),
  );
  cluster.brokenImages.delete(image);
}

test.concurrent("the same apply succeeds after a kill during an install, and during an upgrade", async () => {
  const project = new Project();
  let uid;
  for (const step of ["install", "upgrade"]) {
    const image = `killed-${step}`;
    const stack = (await project.synth(fleetWith("killed", { values: { image } }))).stack("rig-addons");
    await killWhileHelmWaits(stack, "killed", image);
    expect(await statusOf("killed")).toBe(`pending-${step}`);
    uid ??= (await cluster.get("deployment", "killed")).metadata.uid;

    await stack.apply();
    expect(await statusOf("killed")).toBe("deployed");
    expect((await cluster.get("deployment", "killed")).metadata.uid).toBe(uid);
    expect(await stack.drift()).toBe("");
  }
  await project.stack("rig-addons").destroy();
  expect((await cluster.kubectl(["get", "secrets,deployments", "-o", "name"])).stdout).not.toMatch(/killed/);
  expect((await cluster.get("secrets", "-l", "name=killed")).items).toEqual([]);
});

test.concurrent("a recovery that is killed in its turn is no obstacle to the next, and leaves nothing", async () => {
  const project = new Project();
  const secretsOf = async (selector) => (await cluster.get("secrets", "-n", "twice", "-l", selector)).items;
  const hold = ({ metadata }, finalizers) =>
    cluster.request("PATCH", `/api/v1/namespaces/twice/secrets/${metadata.name}`, { metadata: { finalizers } });

  // The first recovery is new, and the second follows one that is in the state.
  for (const image of ["twice-installed", "twice-upgraded"]) {
    const stack = (await project.synth(fleetWith("twice", { namespace: "twice", values: { image } }))).stack(
      "rig-addons",
    );
    await killWhileHelmWaits(stack, "twice", image, "twice");
    // The recovery waits for the record that it deletes to be gone.
    const [record] = await secretsOf("name=twice,status in (pending-install,pending-upgrade)");
    await hold(record, ["example.com/hold"]);
    await killWhen(stack, async () => (await secretsOf("name=twice")).some((one) => one.metadata.deletionTimestamp));
    await hold(record, null);
    expect(await secretsOf("name!=twice,status in (pending-install,pending-upgrade)")).toHaveLength(1);

    await stack.apply();
    expect(await statusOf("twice")).toBe("deployed");
    expect(await secretsOf("owner=helm,name!=twice")).toMatchObject([{ metadata: { labels: { status: "deployed" } } }]);
    expect(await stack.drift()).toBe("");
  }
  await project.stack("rig-addons").destroy();
  expect(await secretsOf("owner")).toEqual([]);
});

test.concurrent("with recovery turned off, the manual's command frees a killed release", async () => {
  const fleet = fleetWith("manual", { values: { image: "manual" } });
  fleet.clusters.rig.recoverReleases = false;
  const stack = (await new Project().synth(fleet)).stack("rig-addons");
  await killWhileHelmWaits(stack, "manual", "manual");
  expect((await stack.apply({ allowFailure: true })).stderr).toMatch(/another operation/);

  const [command] = /^kubectl delete secret.*/m.exec(readFileSync(join(ROOT, "docs/recovery.md"), "utf8"))!;
  const filledIn = command.replace("NAMESPACE", "default").replace("RELEASE", "manual");
  await run("/bin/sh", ["-c", filledIn], { env: { KUBECONFIG: cluster.kubeconfig } });
  await stack.apply();
  expect(await statusOf("manual")).toBe("deployed");
});

test.concurrent(
  "a new project's deploy script is refused while a local run is alive, and works once that is killed",
  async () => {
    const project = await new Project().synth(fleetWith("alive", { values: { image: "alive" } }));
    await keelson(["init"], { cwd: project.folder });
    const { deploy } = JSON.parse(readFileSync(join(project.folder, "package.json"), "utf8")).scripts;
    const bin = tempFolder("bin");
    symlinkSync(join(ROOT, "bin/keelson.js"), join(bin, "keelson"));
    const env = { CI: "1", PATH: `${bin}:${join(ROOT, "node_modules/.bin")}:${(await offlineEnv()).PATH}` };
    const runScript = () =>
      run("/bin/sh", ["-c", `${deploy} --auto-approve`], { cwd: project.folder, env, allowFailure: true });

    cluster.brokenImages.add("alive");
    let meanwhile;
    await killWhen(project.stack("rig-addons"), async () => {
      await cluster.get("deployment", "alive");
      return (meanwhile = await runScript());
    });
    expect(meanwhile).toMatchObject({ status: 1, stderr: expect.stringContaining("That run is alive") });

    cluster.brokenImages.delete("alive");
    expect(await runScript()).toMatchObject({ status: 0 });
    expect(await statusOf("alive")).toBe("deployed");
  },
);

test.concurrent("a recovery spares other releases, and a record that has moved on since the plan", async () => {
  const namespace = "shared";
  const record = (name, status) => ({
    apiVersion: "v1",
    kind: "Secret",
    metadata: { name: `sh.helm.release.v1.${name}.v1`, namespace, labels: { owner: "helm", name, status } },
  });
  await cluster.kubectl(["create", "namespace", namespace]);
  await cluster.apply([record("ours", "pending-install"), record("theirs", "pending-install")]);
  const stack = (await new Project().synth(fleetWith("ours", { namespace }))).stack("rig-addons");
  const { file, json } = await stack.plan("-target=helm_release.keelson_recovery");
  expect(JSON.stringify(json)).toContain("v1.ours.v1");
  expect(JSON.stringify(json)).not.toContain("theirs");

  await cluster.apply([record("ours", "deployed")]);
  await stack.run(["apply", file]);
  const { items } = await cluster.get("secrets", "-n", namespace, "-l", "owner=helm,name in (ours,theirs)");
  expect(items.map(({ metadata }) => metadata.labels.status)).toEqual(["deployed", "pending-install"]);
});
