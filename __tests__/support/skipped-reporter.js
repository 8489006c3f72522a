const { relative } = require("node:path");

/** Jest only counts skipped tests. This names each test or group that `needs` skipped, with what it lacks. */
module.exports = class {
  onRunComplete(_, { testResults: files }) {
    const lines = files.flatMap(({ testFilePath, testResults }) =>
      testResults
        .flatMap(
          ({ ancestorTitles, title }) => [...ancestorTitles, title].find((one) => one.includes("(skipped: ")) ?? [],
        )
        .map((title) => `  ${relative(process.cwd(), testFilePath)}: ${title}\n`),
    );
    if (lines.length > 0)
      process.stderr.write(`\nNot run (see docs/contributing/testing.md):\n${[...new Set(lines)].sort().join("")}`);
  }
};
