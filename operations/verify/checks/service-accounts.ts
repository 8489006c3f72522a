import { IRSA_ANNOTATION } from "../../../constructs/addons/plan";
import { ACCOUNT_ANNOTATION } from "../../../constructs/gcp/gke/workload-identity";
import { admits } from "../../../constructs/terraform/read/unknown";
import { fullName, TYPES } from "../../live/objects";
import { each, failed, judge, ok, type Check } from "../finding";
import { withEllipses } from "../stack";

export const serviceAccounts: Check = ({ api, expected }) =>
  each(expected.accounts, ({ roleArn, googleServiceAccount, ...place }) =>
    judge("service-account", fullName(place), async () => {
      const live = await api.get(TYPES.serviceAccount, place);
      if (live === undefined) return failed("It is missing, so no pod gets its role.", "Apply the file.");
      const annotation = googleServiceAccount === undefined ? IRSA_ANNOTATION : ACCOUNT_ANNOTATION;
      const [role, granted] = [live.metadata.annotations?.[annotation], googleServiceAccount ?? roleArn];
      if (granted === undefined) {
        if (role === undefined) return ok("no annotation stands in the way of Pod Identity");
        const message = `It is annotated with ${role}, which can take the place of its Pod Identity role.`;
        return failed(message, `Remove the annotation ${IRSA_ANNOTATION}, and restart its pods.`);
      }
      if (role !== undefined && admits(granted, role)) return ok(role);
      const wanted = JSON.stringify(withEllipses(granted));
      const message = role === undefined ? "It has no role." : `It has the role ${role}, and the file has ${wanted}.`;
      return failed(message, `Set the annotation ${annotation}, and restart its pods.`);
    }),
  );
