const js = require("@eslint/js");
const { defineConfig } = require("eslint/config");
const globals = require("globals");
const typescript = require("typescript-eslint");
const imports = require("./scripts/lint/imports.js");

module.exports = defineConfig(
  { ignores: ["dist", "**/cdktf.out", "coverage"] },
  js.configs.recommended,
  typescript.configs.strict,
  {
    languageOptions: { globals: globals.node },
    rules: {
      eqeqeq: "error",
      "@typescript-eslint/no-unused-vars": ["error", { ignoreRestSiblings: true, argsIgnorePattern: "^_" }],
      // `require` is how heavy modules are loaded only when needed.
      "@typescript-eslint/no-require-imports": "off",
    },
  },
  {
    files: ["main.ts", "cli/**", "constructs/**", "operations/**", "stacks/**"],
    plugins: { keelson: { rules: { imports } } },
    rules: {
      "@typescript-eslint/explicit-function-return-type": ["error", { allowExpressions: true }],
      "keelson/imports": "error",
    },
  },
  {
    files: ["operations/report/page/*.js"],
    languageOptions: { globals: { ...globals.browser, Chart: "readonly" } },
    rules: { "@typescript-eslint/explicit-function-return-type": "off" },
  },
  {
    files: ["__tests__/**"],
    languageOptions: { globals: globals.jest },
    rules: { "@typescript-eslint/no-non-null-assertion": "off" },
  },
);
