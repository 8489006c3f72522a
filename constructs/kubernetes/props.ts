// Names for the nested props that several constructs share, for programs that build them apart.
import type * as z from "zod";
import type { ItemOf } from "../core/props";
import type { toleration } from "./fields";
import type { ManifestsProps } from "./helm/manifests.construct";

/** One of the `objects` of `Manifests`. */
export type KubernetesObjectProps = ItemOf<ManifestsProps["objects"]>;
/** One of `tolerations`. */
export type TolerationProps = z.input<typeof toleration>;
