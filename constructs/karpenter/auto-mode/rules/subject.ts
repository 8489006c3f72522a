import type { EksFacts } from "../../../aws/eks/facts";
import type { AutoModePoolsSpec } from "../schema";

export interface AutoModeSubject {
  readonly autoMode: AutoModePoolsSpec;
  readonly cluster: EksFacts;
}
