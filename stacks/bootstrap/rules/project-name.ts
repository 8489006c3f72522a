import type { Rule } from "../../../constructs/core";
import type { BootstrapSubject } from "./subject";

/** What the tfe provider accepts as the `name` of a `tfe_project`. */
const PROJECT_NAME = /^[\w-][\w -]{1,38}[\w-]$/;

export const projectName: Rule<BootstrapSubject> = {
  name: "bootstrap/project-name",
  severity: "error",
  summary: "The project that the bootstrap stack would make has a name that the tfe provider refuses.",
  *check({ fleet }) {
    const { project, bootstrap } = fleet.backend?.cloud ?? {};
    if (!bootstrap?.createProject || project === undefined || PROJECT_NAME.test(project)) return;
    yield {
      path: [],
      message: `The tfe provider would refuse to make a project named "${project}".`,
      fix: 'Give "backend.cloud.project" 3 to 40 letters, digits, spaces, "-" and "_", with no space at either end.',
    };
  },
};
