// What operations know of a kind of Kubernetes object. Each feature describes its own in a `resource-types.ts`.
import type { Difference } from "../core/differences";
import type { AnyMap } from "../core/maps";
import type { ModuleModel } from "../terraform/read/configuration";
import type { StackReader } from "../terraform/read/stack";
import type { ResourceEdit, ResourceType, Verdict } from "../terraform/resource-type";

export interface KubernetesObject {
  /** The kind with its API group, as `NodePool.karpenter.sh`. */
  readonly type: string;
  readonly kind: string;
  readonly name: string;
  readonly namespace?: string;
  readonly body: AnyMap;
}

/** One difference between two versions of an object. A new object has one, with no steps and an empty `old.body`. */
export interface ObjectEdit {
  readonly old: KubernetesObject;
  readonly fresh: KubernetesObject;
  readonly difference: Difference;
  /** All objects of the stack. */
  readonly neighbours: () => readonly KubernetesObject[];
}

/** Every member is optional, and a function that has nothing to say gives `undefined`. */
export interface KubernetesKind {
  readonly isClusterScoped?: true;
  /** The verdict on an edit, where it is more than "The object is changed in place". */
  readonly judge?: (edit: ObjectEdit) => Verdict | undefined;
  /** The fields that the API server lets no one change. */
  readonly immutable?: readonly string[];
  /** By field of `immutable`, what the API server takes it to be when it is left out. */
  readonly defaults?: AnyMap;
  /** Why else the API server or a webhook will refuse an edit. */
  readonly fails?: (edit: ObjectEdit) => string | undefined;
  /** Why a reviewer should look at an edit, or at a new object. */
  readonly risk?: (edit: ObjectEdit) => string | undefined;
  /** What goes when the object does. */
  readonly loss?: string | ((object: KubernetesObject) => string | undefined);
  /** The verdict on deleting it, where that destroys nothing. */
  readonly removal?: Verdict;
  /** What comes of moving it to another namespace. */
  readonly move?: (object: KubernetesObject) => string | undefined;
  /** As for a resource type. */
  readonly holds?: ResourceType["holds"];
}

/** A stack after a change, with its objects and the address of the release that carries each. */
export interface StackContents {
  readonly name: string;
  readonly reader: StackReader;
  readonly editsInPlace: readonly ResourceEdit[];
  readonly objects: () => readonly { readonly address: string; readonly object: KubernetesObject }[];
}

/** What an edit of a resource does to an object that was not edited. */
export interface Consequence extends Verdict {
  readonly stack: string;
  readonly address: string;
  /** Absent where it is the release itself that follows. */
  readonly object?: KubernetesObject;
  /** The object's field that follows the edit. */
  readonly field: string;
}

/**
 * All that one feature knows. A key may hold a `*`, as in `google_*_iam_member` or `*.cluster.x-k8s.io`. Several entries
 * may describe one type, also from different features: the first that has something to say is heard.
 */
export interface ResourceTypes {
  readonly resources?: Readonly<Record<string, ResourceType>>;
  /** By kind and API group, as `NodePool.karpenter.sh`. */
  readonly kinds?: Readonly<Record<string, KubernetesKind>>;
  readonly modules?: readonly ModuleModel[];
  /** What an edit in place does to objects, which may be in another stack. */
  readonly consequences?: (edit: ResourceEdit, stacks: readonly StackContents[]) => Consequence[];
}
