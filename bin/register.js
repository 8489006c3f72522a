// `node -r cdktf-keelson/register main.ts` runs TypeScript without checking its types.
require("node:module").enableCompileCache?.();
require("./load.js")(() => {
  // Before tsx, which would search the whole bundle for syntax to transform. Nothing in it runs yet.
  require("../dist/library.js");
  require("tsx/cjs");
});
