// What every other folder builds on. `yaml.ts` is left out, since only what reads a file needs its parser.
export * from "./cidr";
export * from "./differences";
export * from "./fields";
export * from "./files";
export * from "./local-folder";
export * from "./maps";
export * from "./masking";
export * from "./names";
export * from "./parse";
export * from "./problem";
export * from "./rule";
export * from "./tokens";
export * from "./versions";
export * from "./wording";
