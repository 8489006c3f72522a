#!/usr/bin/env node
// Node keeps compiled code between runs from version 22.8 on.
require("node:module").enableCompileCache?.();

const bundle = ["check", "capacity", "synth"].includes(process.argv[2]) ? process.argv[2] : "keelson";
require("./load.js")(() => require(`../dist/${bundle}.js`));
