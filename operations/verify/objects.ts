// The checks of plain objects: NodePools, node classes, Applications and manifests.
import { isMap, mapValues, withoutValue, type AnyMap } from "../../constructs/core";
import { unknown } from "../../constructs/terraform/read/unknown";
import { groupPath, type Api } from "../live/api";
import {
  statusConditionsOf,
  describeCondition,
  field,
  isAutoscaled,
  isOfType,
  titleOf,
  TYPES,
  type LiveObject,
  type ObjectType,
} from "../live/objects";
import { isKnownText, withValuesParsed } from "./stack";
import { compare, describeDrift, type Comparison } from "./drift";
import {
  each,
  failed,
  findingFor,
  ok,
  RESTORE,
  unlessRefused,
  unmanaged,
  type Check,
  type CheckVerdict,
  type VerifyFinding,
} from "./finding";

export const POOLS_AND_CLASSES = [TYPES.nodePool, TYPES.nodeClass, TYPES.autoModeClass];

export const objects: Check = (target) =>
  unlessRefused("object", "the file's objects", async () =>
    each((await target.objects()).filter(isMeantToStay), async (wanted): Promise<VerifyFinding[]> => {
      const subject = titleOf(wanted);
      return unlessRefused("object", subject, async () => {
        const live = await target.object(wanted);
        const sameness = await findingFor("object", subject, () => compareObject(target.api, wanted, live));
        const readiness = live && readinessOf(live);
        return readiness ? [...sameness, { check: "ready", subject, ...readiness }] : sameness;
      });
    }),
  );

export const strayPoolsAndClasses: Check = async (target) => {
  if (!target.expected.releases.some(({ chart }) => chart === "karpenter")) return [];
  return each([TYPES.nodePool, TYPES.nodeClass], (type) =>
    unlessRefused("object", `every ${type.kind}`, async () => {
      const named = new Set((await target.objects()).map(titleOf));
      const verdict = unmanaged(
        target,
        "The file does not name it.",
        'Save it with "kubectl get -o yaml" and bring that in with "keelson import", or delete it.',
      );
      return (await target.api.list(type))
        .map(titleOf)
        .filter((subject) => !named.has(subject))
        .map((subject) => ({ check: "object", subject, ...verdict }));
    }),
  );
};

export function isMeantToStay(object: LiveObject): boolean {
  const isHook = object.metadata.annotations?.["helm.sh/hook"] !== undefined;
  return !isHook && field(object, "spec.ttlSecondsAfterFinished") === undefined;
}

async function compareObject(api: Api, wanted: LiveObject, live: LiveObject | undefined): Promise<CheckVerdict> {
  if (live === undefined) return failed("It is missing.", RESTORE);
  if (live.metadata.deletionTimestamp) return failed("It is being deleted.", "Let it finish, and verify again.");
  const comparison = await compared(api, wanted, live);
  if (comparison.differences.length > 0) return failed("It differs from the file.", RESTORE, describeDrift(comparison));
  if (isExact(wanted) && !(await schemaOf(api, wanted)))
    return { status: "warning", message: "The server shows no schema for it, so an added field would go unseen." };
  return ok("as in the file");
}

/** No controller adds to the spec of these kinds, so a field that is neither in the file nor a default was edited by hand. */
function isExact(object: LiveObject): boolean {
  return isOfType(object, TYPES.application, ...POOLS_AND_CLASSES);
}

/** Compares a live object with what the server would have stored for the wanted one. */
export async function compared(api: Api, wanted: LiveObject, live: LiveObject): Promise<Comparison> {
  const { status, ...stated } = isAutoscaled(live) ? withoutValue(wanted, ["spec", "replicas"]) : asStored(wanted);
  const schema = isExact(wanted) ? await schemaOf(api, wanted) : undefined;
  const omitsEmpty = !isOfType(wanted, ...POOLS_AND_CLASSES);
  if (schema === undefined) return compare(stated, live, { additions: false, omitsEmpty });
  const { metadata } = stated;
  const [spec, running] = [
    withDefaults(withValuesParsed(wanted).spec, schema.properties?.spec),
    withValuesParsed(live),
  ];
  const parts = [
    compare({ metadata }, live, { additions: false, omitsEmpty: true }),
    compare({ spec }, { spec: running.spec }, { additions: true, omitsEmpty }),
  ];
  return { expected: { metadata, spec }, live: running, differences: parts.flatMap(({ differences }) => differences) };
}

/** The server moves a Secret's `stringData` into `data`. */
export function asStored(object: LiveObject): AnyMap {
  if (!isOfType(object, TYPES.secret)) return object;
  const { stringData, data, ...rest } = object;
  const encode = (text: unknown): unknown => (isKnownText(text) ? Buffer.from(text).toString("base64") : unknown());
  return { ...rest, data: { ...(isMap(data) && data), ...(isMap(stringData) && mapValues(stringData, encode)) } };
}

function readinessOf(live: LiveObject): CheckVerdict | undefined {
  const conditions = statusConditionsOf(live);
  if (isOfType(live, TYPES.application)) {
    const [sync, health] = ["sync", "health"].map((part) => field<string>(live, `status.${part}.status`) ?? "Unknown");
    if (sync === "Synced" && health === "Healthy") return ok("Synced and Healthy");
    const fix = `See "argocd app get ${live.metadata.name}".`;
    return failed(`Its sync is ${sync}, and its health ${health}.`, fix, conditions.map(describeCondition));
  }
  if (!isOfType(live, ...POOLS_AND_CLASSES)) return undefined;

  const ready = conditions.find(({ type }) => type === "Ready");
  const { generation = 0 } = live.metadata;
  const fix = "Read the log of Karpenter's controller.";
  if (ready === undefined || (ready.observedGeneration ?? generation) < generation) {
    return failed("Karpenter has not judged it since it was last changed.", fix);
  }
  const unmet = (isUnmet: (status?: string) => boolean): string[] =>
    conditions.filter(({ status }) => isUnmet(status)).map(describeCondition);
  if (ready.status !== "True")
    return failed(
      "It is not ready.",
      fix,
      unmet((status) => status !== "True"),
    );
  // Such as NodeRegistrationHealthy, which has no part in Ready.
  const details = unmet((status) => status === "False");
  return details.length === 0
    ? ok("Ready")
    : { status: "warning", message: "It is ready, but not all is well.", details, fix };
}

export interface Schema {
  readonly default?: unknown;
  readonly properties?: Readonly<Record<string, Schema>>;
  readonly additionalProperties?: Schema | boolean;
  readonly items?: Schema;
  readonly "x-kubernetes-group-version-kind"?: readonly { readonly kind: string }[];
}

/** A custom resource's schema, from the OpenAPI document, which unlike its CRD any user may read. */
async function schemaOf(api: Api, { apiVersion, kind }: ObjectType): Promise<Schema | undefined> {
  const document = await api.document(`/openapi/v3${groupPath(apiVersion)}`);
  return Object.values(field<Record<string, Schema>>(document, "components.schemas") ?? {}).find((schema) =>
    schema["x-kubernetes-group-version-kind"]?.some((type) => type.kind === kind),
  );
}

/** A value as the API server would store it. */
function withDefaults(given: unknown, schema: Schema | undefined): unknown {
  const value = given ?? schema?.default;
  if (schema === undefined) return value;
  if (Array.isArray(value)) return value.map((item) => withDefaults(item, schema.items));
  if (!isMap(value)) return value;
  const { properties = {}, additionalProperties: others } = schema;
  const all: AnyMap = { ...mapValues(properties, () => undefined), ...value };
  return mapValues(all, (item, key) => withDefaults(item, properties[key] ?? (isMap(others) ? others : undefined)));
}
