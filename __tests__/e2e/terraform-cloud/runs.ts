// Remote runs: the configuration that the CLI uploads is planned and applied in a folder of its own. A run has ended by
// the time that its creation is answered, so there is no queue and no confirmation.
import { existsSync, readFileSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { type Result, run, tempFolder, Terraform, upload } from "../rig";
import { type Api, document, failure, newId } from "./api";
import type { Organization, Workspace } from "./organization";

export class Runs {
  /** Each run's workspace and last status, in order. */
  readonly history: string[] = [];
  /** The unpacked configuration versions, by ID. */
  private readonly folders: Record<string, string> = {};

  /** `env` stands for the workspaces' environment variables. */
  constructor(
    private readonly api: Api,
    private readonly organization: Organization,
    private readonly env: NodeJS.ProcessEnv,
  ) {
    api.on("POST /workspaces/*/configuration-versions", ({ data }) => this.createConfiguration(data.attributes));
    api.on("POST /runs", ({ data }) => this.createRun(data));
    api.on("GET /runs/*/run-events", () => document([]));
  }

  private createConfiguration({ speculative }) {
    const id = newId("cv");
    const link = this.api.link("PUT", async ({ content }) => {
      const [archive, folder] = [join(tempFolder("archive"), "upload.tar.gz"), tempFolder("configuration")];
      writeFileSync(archive, content);
      await run("/usr/bin/env", ["tar", "-xzf", archive, "-C", folder]);
      this.folders[id] = folder;
      return { status: 200 };
    });
    const resource = () => {
      const attributes = { speculative, status: this.folders[id] ? "uploaded" : "pending", "upload-url": link };
      return { type: "configuration-versions", id, attributes };
    };
    this.api.on(`GET /configuration-versions/${id}`, () => document(resource()));
    return document(resource(), 201);
  }

  private async createRun({ attributes, relationships }) {
    const workspace = this.organization.byId(relationships.workspace.data.id);
    if (workspace.isLocked) return failure(409, "This server has no queue.");
    const folder = this.folders[relationships["configuration-version"].data.id]!;
    const { plan, apply } = await this.execute(workspace, folder, attributes);
    const hasChanges = plan.status === 2;
    const hasFailed = plan.status === 1 || (apply !== undefined && apply.status !== 0);
    const status = hasFailed ? "errored" : apply ? "applied" : "planned_and_finished";
    this.history.push(`${workspace.name} ${status}`);

    const resource = {
      type: "runs",
      id: newId("run"),
      attributes: { status, "has-changes": hasChanges, actions: { "is-confirmable": false } },
      relationships: {
        workspace: relationships.workspace,
        plan: this.phase("plans", plan),
        ...(apply && { apply: this.phase("applies", apply) }),
      },
    };
    this.api.on(`GET /runs/${resource.id}`, () => document(resource));
    return document(resource, 201);
  }

  private async execute(workspace: Workspace, folder: string, attributes) {
    const runner = upload(new Terraform(folder), this.env);
    const stateFile = join(runner.folder, "terraform.tfstate");
    const current = workspace.versions.at(-1);
    if (current) writeFileSync(stateFile, current.state);
    // The CLI sends each value as HCL.
    const variables = (attributes.variables ?? []).map(({ key, value }) => `${key} = ${value}\n`);
    writeFileSync(join(runner.folder, "run.auto.tfvars"), variables.join(""));

    const mode = attributes["is-destroy"] ? ["-destroy"] : [];
    const lenient = { allowFailure: true };
    const plan = await runner.run(["plan", "-no-color", "-detailed-exitcode", "-out=plan", ...mode], lenient);
    if (plan.status !== 2 || !attributes["auto-apply"]) return { plan };
    const apply = await runner.run(["apply", "-no-color", "plan"], lenient);
    if (existsSync(stateFile)) this.organization.store(workspace, readFileSync(stateFile));
    return { plan, apply };
  }

  /** Serves a plan or an apply with its log, which lies between the control characters STX and ETX. */
  private phase(type: "plans" | "applies", { status, output }: Result) {
    const log = Buffer.from(`\x02${output}\x03`);
    const link = this.api.link("GET", ({ query }) => {
      const [offset, limit] = [Number(query.get("offset")), Number(query.get("limit"))];
      return { status: 200, body: log.subarray(offset, offset + limit) };
    });
    const data = { type, id: newId(type === "plans" ? "plan" : "apply") };
    const attributes = { status: status === 1 ? "errored" : "finished", "log-read-url": link };
    this.api.on(`GET /${type}/${data.id}`, () => document({ ...data, attributes }));
    return { data };
  }
}
