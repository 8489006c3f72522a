export type { Block } from "../../../constructs/terraform/read/configuration";
