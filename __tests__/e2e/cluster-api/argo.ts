// Stands in for Argo's controller: it reads a WorkflowTemplate from the API server, and runs its steps in turn.
import type { Kubernetes } from "../rig";
import { runScript } from "./container";

const byName = (list = []) => Object.fromEntries(list.map(({ name, value }) => [name, value]));
const prefixed = (prefix, values) =>
  Object.fromEntries(Object.entries(values).map(([key, value]) => [prefix + key, value]));

function substitute(value, variables) {
  const text = JSON.stringify(value).replace(/\{\{(.*?)\}\}/g, (_, tag) => {
    // The one kind of expression that the templates use.
    const [, from = "", to = "", name = tag] = /^=sprig\.replace\('(.+)', '(.+)', (.+)\)$/.exec(tag) ?? [];
    if (variables[name] === undefined) throw new Error(`Argo could not resolve {{${tag}}}.`);
    return JSON.stringify(variables[name].split(from).join(to)).slice(1, -1);
  });
  return JSON.parse(text);
}

export class Argo {
  /** Called as each step starts. */
  onStep: (name: string) => unknown = () => {};

  constructor(
    private readonly hub: Kubernetes,
    private readonly namespace: string,
  ) {}

  /** Like `argo submit --from workflowtemplate/NAME --wait`. */
  async submit(template: string, parameters: Record<string, string>, name = `${template}-x7k2p`) {
    const { spec } = await this.read(template);
    const globals = {
      ...prefixed("workflow.parameters.", { ...byName(spec.arguments.parameters), ...parameters }),
      "workflow.name": name,
      "workflow.namespace": this.namespace,
    };
    const state = { spec, steps: [] as string[], log: "", failures: [] as object[] };

    const phase = (await this.runSteps(spec.entrypoint, globals, state)) ? "Succeeded" : "Failed";
    // The controller quotes this list once more than any other variable.
    const failures = JSON.stringify(JSON.stringify(state.failures.length > 0 ? state.failures : null));
    const exit = { ...globals, "workflow.status": phase, "workflow.failures": failures };
    const reported = await this.runSteps(spec.onExit, exit, state);
    return { phase: reported ? phase : "Failed", steps: state.steps, log: state.log };
  }

  private async runSteps(templateName, variables, state) {
    const find = ({ templates }, name) => templates.find((template) => template.name === name);
    for (const [index, [step]] of find(state.spec, templateName).steps.entries()) {
      const reference = step.templateRef;
      const holder = reference && (await this.read(reference.name));
      const template = find(holder?.spec ?? state.spec, reference?.template ?? step.template);
      const inputs = {
        ...byName(template.inputs?.parameters),
        ...byName(substitute(step.arguments?.parameters ?? [], variables)),
      };

      state.steps.push(step.name);
      await this.onStep(step.name);
      const { script, volumes } = substitute(template, { ...variables, ...prefixed("inputs.parameters.", inputs) });
      const pod = { serviceAccountName: state.spec.serviceAccountName, volumes };
      const { status, output, reason } = await runScript(this.hub, this.namespace, pod, script);
      state.log += `--- ${step.name}\n${output}`;
      if (status === 0) continue;

      const failed = (displayName, message) => ({ displayName, message, templateName: template.name, phase: "Failed" });
      state.failures.push(failed(step.name, `main: Error (exit code ${status})${reason && `: ${reason}`}`));
      if (step.continueOn?.failed) continue;
      state.failures.unshift(
        ...[variables["workflow.name"], `[${index}]`].map((name) => failed(name, "child 'x' failed")),
      );
      return false;
    }
    return true;
  }

  private async read(name: string) {
    const path = `/apis/argoproj.io/v1alpha1/namespaces/${this.namespace}/workflowtemplates/${name}`;
    const { status, body } = await this.hub.request("GET", path);
    if (status !== 200) throw new Error(body.message);
    return body;
  }
}
