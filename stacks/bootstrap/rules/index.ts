import type { Rule } from "../../../constructs/core/rule";
import { secondIdentity } from "./second-identity";
import { storedToken } from "./stored-token";
import type { BootstrapSubject } from "./subject";
import { unknownAccount } from "./unknown-account";

export const bootstrapRules: Rule<BootstrapSubject>[] = [unknownAccount, secondIdentity, storedToken];
