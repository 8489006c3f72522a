import { isToken, quote, type Rule } from "../../../core";

export const providerRegion: Rule<{ readonly region?: string; readonly providerRegion?: string }> = {
  name: "eks/provider-region",
  severity: "error",
  summary: "A construct's `region` is not its AWS provider's.",
  *check({ region, providerRegion: actual }) {
    if (!region || !actual || isToken(region) || isToken(actual) || region === actual) return;
    yield {
      path: ["region"],
      message: `The AWS provider works in ${quote(actual)}, but policies and logins would name ${quote(region)}.`,
      fix: `Write ${quote(actual)}, or give "providers" an AWS provider for ${quote(region)}.`,
    };
  },
};
