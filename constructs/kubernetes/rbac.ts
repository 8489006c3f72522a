// Whether an edit of a role or a binding gives someone more access to a cluster.
import { listAt, mapAt, some } from "../core";
import { isNew } from "../terraform/hazards";
import { changes } from "../terraform/resource-type";
import type { StoredObject, ObjectEdit } from "./resource-types";

const BUILT_IN_WRITERS = ["cluster-admin", "admin", "edit"];
const ESCALATING_VERBS = ["bind", "escalate", "impersonate"];

interface Permission {
  readonly verb: string;
  readonly group: string;
  readonly resource: string;
  readonly name: string;
}

/** A new binding of a workload to a narrow role is routine. Any other new subject is not. */
export function bindingRisk(edit: ObjectEdit): string | undefined {
  const { old, fresh, neighbours } = edit;
  if (!changes(edit, "subjects", "roleRef")) return undefined;
  const earlier = changes(edit, "roleRef") ? [] : subjectsOf(old);
  const subjects = subjectsOf(fresh).filter((subject) => !earlier.includes(subject));
  const role = mapAt(fresh.body, "roleRef");
  const isRoutine = (): boolean =>
    subjects.every((subject) => subject.startsWith("ServiceAccount ")) &&
    !(role.kind === "ClusterRole" && BUILT_IN_WRITERS.includes(String(role.name))) &&
    !neighbours().some(
      (one) => one.kind === role.kind && one.name === role.name && permissionsOf(one).some(isSweeping),
    );
  if (subjects.length === 0 || (isNew(edit) && isRoutine())) return undefined;
  return `It binds ${some(subjects)} to ${String(role.name)} in ${fresh.namespace === undefined ? "the whole cluster" : fresh.namespace}.`;
}

export function roleRisk(edit: ObjectEdit): string | undefined {
  if (!changes(edit, "rules")) return undefined;
  const old = permissionsOf(edit.old);
  const gained = permissionsOf(edit.fresh).filter((one) =>
    isNew(edit) ? isSweeping(one) : !old.some((other) => covers(other, one)),
  );
  return gained.length > 0
    ? `The role now allows ${some(gained.map(({ verb, resource }) => `${verb} on ${resource}`))}.`
    : undefined;
}

function subjectsOf({ body }: StoredObject): string[] {
  return listAt(body, "subjects").map((subject) => {
    const { kind, namespace, name } = mapAt(subject);
    return `${String(kind)} ${[namespace, name].filter(Boolean).join("/")}`;
  });
}

function permissionsOf({ body }: StoredObject): Permission[] {
  return listAt(body, "rules").flatMap((rule) => {
    const all = (key: string, ...fallback: string[]): string[] =>
      listAt(rule, key).length > 0 ? listAt(rule, key).map(String) : fallback;
    return all("verbs").flatMap((verb) =>
      all("apiGroups", "").flatMap((group) =>
        all("resources", ...all("nonResourceURLs")).flatMap((resource) =>
          all("resourceNames", "*").map((name) => ({ verb, group, resource, name })),
        ),
      ),
    );
  });
}

function covers(wide: Permission, narrow: Permission): boolean {
  return (["verb", "group", "resource", "name"] as const).every((part) => [narrow[part], "*"].includes(wide[part]));
}

function isSweeping({ verb, group, resource }: Permission): boolean {
  return ESCALATING_VERBS.includes(verb) || (resource === "*" && ["", "*"].includes(group));
}
