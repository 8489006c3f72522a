#!/usr/bin/env node
// Node keeps compiled code between runs from version 22.8 on.
require("node:module").enableCompileCache?.();
require("./built.js");
require("../dist/keelson.js")["cli/run"]();
