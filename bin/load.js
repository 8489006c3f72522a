// Loads Keelson's own files. What stops that is a damaged install or a full disk, and a stack trace would not say so.
module.exports = (load) => {
  try {
    require("./built.js");
    load();
  } catch (error) {
    if (process.env.KEELSON_DEBUG) throw error;
    const fix =
      error.code === "ENOSPC"
        ? "Free some disk space."
        : "The install may be damaged: delete node_modules, and install again.";
    process.stderr.write(`keelson cannot start: ${String(error.message).split("\nRequire stack")[0]}\n${fix}\n`);
    process.exit(1);
  }
};
