import { isMap, mapValues, type AnyMap } from "../../../constructs/core/maps";
import { unknown } from "../../../constructs/terraform/read/unknown";
import type { Api } from "../../live/api";
import {
  conditionsOf,
  describeCondition,
  field,
  isOfType,
  titleOf,
  TYPES,
  type KubernetesObject,
} from "../../live/objects";
import { withValuesParsed } from "../applications";
import { drift } from "../drift";
import { attempt, each, failed, judge, ok, type Check, type Finding, type Verdict } from "../finding";
import { schemaOf, withDefaults } from "../server-defaults";
import { isKnownText } from "../stack";

const POOLS_AND_CLASSES = [TYPES.nodePool, TYPES.nodeClass, TYPES.autoModeClass];
const RESTORE = "Apply the file if it is the newer. Otherwise undo the edit: Terraform does not see it.";

export const objects: Check = (survey) =>
  attempt("object", "the file's objects", async () =>
    each((await survey.objects()).filter(isMeantToStay), async (wanted): Promise<Finding[]> => {
      const subject = titleOf(wanted);
      return attempt("object", subject, async () => {
        const live = await survey.object(wanted);
        const sameness = await judge("object", subject, () => compareObject(survey.api, wanted, live));
        const readiness = live && readinessOf(live);
        return readiness ? [...sameness, { check: "ready", subject, ...readiness }] : sameness;
      });
    }),
  );

function isMeantToStay(object: KubernetesObject): boolean {
  const isHook = object.metadata.annotations?.["helm.sh/hook"] !== undefined;
  return !isHook && field(object, "spec.ttlSecondsAfterFinished") === undefined;
}

async function compareObject(api: Api, wanted: KubernetesObject, live: KubernetesObject | undefined): Promise<Verdict> {
  if (live === undefined)
    return failed("It is missing.", 'Apply the file, or put its release back with "helm rollback".');
  if (live.metadata.deletionTimestamp)
    return failed("It is being deleted.", "Let it finish, and put its release back.");

  const { status, ...stated } = asStored(wanted);
  const isApplication = isOfType(wanted, TYPES.application);
  // No controller adds to the spec of these, so whatever is neither in the file nor a default is an edit.
  const isExact = isApplication || isOfType(wanted, ...POOLS_AND_CLASSES);
  const schema = isExact ? await schemaOf(api, wanted) : undefined;
  const omitsEmpty = isApplication || !isExact;
  const changes = schema
    ? [
        ...drift({ metadata: stated.metadata }, live, { additions: false, omitsEmpty: true }),
        ...drift(
          { spec: withDefaults(withValuesParsed(wanted).spec, schema.properties?.spec) },
          { spec: withValuesParsed(live).spec },
          { additions: true, omitsEmpty },
        ),
      ]
    : drift(stated, live, { additions: false, omitsEmpty });
  if (changes.length > 0) return failed("It differs from the file.", RESTORE, changes);
  if (isExact && !schema)
    return { status: "warning", message: "The server shows no schema for it, so an added field would go unseen." };
  return ok("as in the file");
}

/** The server moves a Secret's `stringData` into `data`. */
function asStored(object: KubernetesObject): AnyMap {
  if (!isOfType(object, TYPES.secret)) return object;
  const { stringData, data, ...rest } = object;
  const encode = (text: unknown): unknown => (isKnownText(text) ? Buffer.from(text).toString("base64") : unknown());
  return { ...rest, data: { ...(isMap(data) && data), ...(isMap(stringData) && mapValues(stringData, encode)) } };
}

function readinessOf(live: KubernetesObject): Verdict | undefined {
  const conditions = conditionsOf(live);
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
