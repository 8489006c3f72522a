import type { FleetSettings } from "../settings";

export interface FleetSubject extends FleetSettings {
  readonly clusterNames: readonly string[];
}
