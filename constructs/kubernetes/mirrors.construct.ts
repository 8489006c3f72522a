import type { Construct } from "constructs";
import type * as z from "zod";
import { KeelsonError, parseSpec } from "../core";
import { mirrorsSchema, type Mirrors } from "./mirrors";

const CONTEXT_KEY = "keelson:mirrors";

/** Makes every Keelson construct in an app or stack use private copies. Call it before adding anything to the scope. */
export function useMirrors(scope: Construct, mirrors: z.input<typeof mirrorsSchema>): void {
  const { spec, problems } = parseSpec(mirrorsSchema, mirrors);
  if (problems.length > 0) throw new KeelsonError(problems);
  scope.node.setContext(CONTEXT_KEY, spec);
}

export function mirrorsOf(scope: Construct): Mirrors {
  return (scope.node.tryGetContext(CONTEXT_KEY) as Mirrors | undefined) ?? {};
}
