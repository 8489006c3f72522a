// The access to its host that a pod asks for. Pod Security Admission and each cloud allow some of it.
import { isMap, isToken, listAt, mapAt, some, valueAt, type Path } from "../../core";
import type { PodOwner } from "./inventory";

export interface HostAccess {
  readonly kind: "hostNamespace" | "privileged" | "capability" | "hostPort" | "hostPath";
  /** The field, the capability, the port or the path. */
  readonly what: string;
  /** Where it stands in the object. */
  readonly path: Path;
  /** For a host path, whether some container mounts it to write. */
  readonly writes?: boolean;
}

/** A container runtime's default capabilities, without NET_RAW. The `baseline` standard lets a pod add these. */
export const DEFAULT_CAPABILITIES =
  "AUDIT_WRITE CHOWN DAC_OVERRIDE FOWNER FSETID KILL MKNOD NET_BIND_SERVICE SETFCAP SETGID SETPCAP SETUID SYS_CHROOT".split(
    " ",
  );

export function accessOf({ pod, podPath, containers }: PodOwner): HostAccess[] {
  const mounts = containers.flatMap(({ container }) => listAt(container, "volumeMounts").filter(isMap));
  const all: HostAccess[] = [
    ...["hostNetwork", "hostPID", "hostIPC"]
      .filter((key) => pod[key] === true)
      .map((what): HostAccess => ({ kind: "hostNamespace", what, path: [...podPath, what] })),
    ...listAt(pod, "volumes").flatMap((volume, index): HostAccess[] => {
      const what = valueAt(volume, ["hostPath", "path"]);
      const writes = mounts.some(({ name, readOnly }) => name === valueAt(volume, ["name"]) && !readOnly);
      const path = [...podPath, "volumes", index, "hostPath", "path"];
      return typeof what === "string" ? [{ kind: "hostPath", what, writes, path }] : [];
    }),
  ];
  for (const { container, path } of containers) {
    const [context, at] = [mapAt(container, "securityContext"), [...path, "securityContext"]];
    if (context.privileged === true) all.push({ kind: "privileged", what: "privileged", path: [...at, "privileged"] });
    for (const [index, what] of listAt(context, "capabilities", "add").entries())
      all.push({ kind: "capability", what: String(what), path: [...at, "capabilities", "add", index] });
    for (const [index, port] of listAt(container, "ports").entries()) {
      const what = valueAt(port, ["hostPort"]);
      if (what) all.push({ kind: "hostPort", what: String(what), path: [...path, "ports", index, "hostPort"] });
    }
  }
  return all.filter(({ what }) => !isToken(what));
}

/** Lists accesses in words, to follow a verb in a message. */
export function describeAccess(all: readonly HostAccess[]): string {
  const nouns = {
    hostNamespace: "",
    privileged: "",
    capability: "the capability ",
    hostPort: "the host port ",
    hostPath: "the host path ",
  };
  return some(all.map(({ kind, what }) => (kind === "privileged" ? "a privileged container" : nouns[kind] + what)));
}
