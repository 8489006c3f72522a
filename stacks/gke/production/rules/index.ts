// The rules that a cluster asks for with `production: true`.
import type { Rule } from "../../../../constructs/core/rule";
import type { GkeClusterSpec } from "../../schema";
import { openEndpoint } from "./open-endpoint";
import { singleZone } from "./single-zone";
import { noDeletionProtection } from "./no-deletion-protection";

export const productionRules: Rule<GkeClusterSpec>[] = [openEndpoint, singleZone, noDeletionProtection];
