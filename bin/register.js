// `node -r cdktf-keelson/register main.ts` runs TypeScript without checking its types.
require("node:module").enableCompileCache?.();
require("./built.js");
require("tsx/cjs");
