import type { ReleaseConfig } from "@cdktf/provider-helm/lib/release";
import type { Construct } from "constructs";
import * as z from "zod";
import { checkStatusReport } from "../rules";
import { STATUS_WORKFLOW } from "../names";
import { FACTS, STATUSES, statusReportSchema, placeShape, type StatusReport, type Images } from "./schema";
import { releaseKey } from "../../kubernetes/helm/schema";
import { Component, type ComponentProps } from "../../terraform/component.construct";
import { Manifests } from "../../kubernetes/helm/release.construct";
import { REPORT_BY_GRPC, REPORT_BY_HTTP, REPORT_TO_LOG } from "./scripts/report";
import {
  ARGO_API,
  configMap,
  configMount,
  imagesIn,
  scriptTemplate,
  secretMount,
  verbatim,
  type Script,
} from "./steps.construct";

const schema = z.strictObject({
  /** The WorkflowTemplate's name. @default "cluster-status" */
  name: releaseKey.default(STATUS_WORKFLOW),
  ...placeShape,
  ...statusReportSchema.shape,
});

export type ClusterStatusReporterProps = z.input<typeof schema> & ComponentProps<{ release: ReleaseConfig }>;

const PARAMETERS = [
  { name: "cluster", description: "The cluster's name." },
  { name: "status", description: "installing, running, deleting, deleted or error." },
  { name: "step", value: "", description: "The step that failed." },
  { name: "message", value: "", description: "What went wrong." },
  {
    name: "phase",
    value: "Succeeded",
    description: "In an exit handler, workflow.status. Any other than Succeeded reports an error.",
  },
  {
    name: "failures",
    value: "",
    description: "In an exit handler, workflow.failures, which gives the step and the message.",
  },
];

const FIRST_PAUSE_SECONDS = 2;
/** The longest that one try and the pause after it can take. */
const TRY_SECONDS = 90;

/** A WorkflowTemplate whose template `report` sends a cluster's status over HTTP or gRPC, or else only logs it. */
export class ClusterStatusReporter extends Component {
  /** The WorkflowTemplate's name. */
  readonly name: string;
  /** The release that holds it. */
  readonly manifests: Manifests;

  constructor(scope: Construct, id: string, props: ClusterStatusReporterProps) {
    super(scope, id, props);
    const spec = this.settings(schema, props, checkStatusReport);
    const { name, namespace, tokenSecret } = spec;
    const report = scriptTemplate({
      name: "report",
      ...transport(spec, imagesIn(this, spec.images)),
      parameters: PARAMETERS,
      seconds: (spec.retries + 1) * TRY_SECONDS,
      mounts: [
        configMount(name),
        ...(tokenSecret ? [secretMount("TOKEN_FILE", tokenSecret.name, tokenSecret.key)] : []),
      ],
      env: {
        ...Object.fromEntries(
          PARAMETERS.map(({ name }) => [name.toUpperCase(), verbatim(`inputs.parameters.${name}`)]),
        ),
        WORKFLOW: "{{workflow.name}}",
        POLL_SECONDS: FIRST_PAUSE_SECONDS,
        PLAINTEXT: spec.grpc?.plaintext ?? false,
      },
    });
    this.name = name;
    this.manifests = new Manifests(this, "objects", {
      name,
      namespace,
      objects: [
        configMap(name, filesOf(spec)),
        { apiVersion: ARGO_API, kind: "WorkflowTemplate", metadata: { name }, spec: { templates: [report] } },
      ],
      dependsOn: props.dependsOn,
      transform: props.transform,
    });
  }
}

function transport({ url, grpc }: StatusReport, images: Images): Pick<Script, "image" | "source"> {
  if (grpc) return { image: images.grpcurl, source: REPORT_BY_GRPC };
  return url ? { image: images.curl, source: REPORT_BY_HTTP } : { image: images.kubectl, source: REPORT_TO_LOG };
}

function filesOf({ url, grpc, fields, statuses, retries }: StatusReport): Record<string, string | undefined> {
  const pairs = fields ? Object.entries(fields) : FACTS.map((fact) => [fact, fact]);
  const asJson = (value: string | number): string => (typeof value === "number" ? String(value) : `"${value}"`);
  return {
    url,
    address: grpc?.address,
    method: grpc?.method,
    "status.proto": grpc?.proto,
    retries: String(retries),
    fields: pairs.map((pair) => `${pair.join(" ")}\n`).join(""),
    ...Object.fromEntries(STATUSES.map((status) => [status, asJson(statuses[status] ?? status)])),
  };
}
