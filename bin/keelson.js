#!/usr/bin/env node
// Node keeps compiled code between runs from version 22.8 on.
require("node:module").enableCompileCache?.();
require("./built.js");

const bundle = ["check", "synth"].includes(process.argv[2]) ? process.argv[2] : "keelson";
require(`../dist/${bundle}.js`)["cli/run"]();
