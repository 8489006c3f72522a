export * from "../../constructs/core/differences";
