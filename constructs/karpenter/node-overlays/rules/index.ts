import { runRules, type Problem, type Rule } from "../../../core";
import type { NodeOverlaySpec } from "../schema";
import { invalidOverlay } from "./invalid-overlay";
import { invalidOverlayRequirement } from "./invalid-overlay-requirement";
import type { OverlaySubject } from "./subject";

export const nodeOverlayRules: Rule<OverlaySubject>[] = [invalidOverlay, invalidOverlayRequirement];

export function checkNodeOverlays(overlays: Record<string, NodeOverlaySpec>, karpenterVersion: string): Problem[] {
  return Object.entries(overlays).flatMap(([name, overlay]) =>
    runRules(nodeOverlayRules, { overlay, karpenterVersion }, ["nodeOverlays", name]),
  );
}
