import type { Command } from "commander";
import type { PriceOptions } from "../operations/capacity";
import { collect } from "./command";

/** `--only`, `--prices` and `--save-prices`, which `capacity` and `report` share. */
export function withPriceOptions(command: Command): Command {
  return command
    .option("--only <name>", "only this cluster; repeat it, or part names with commas", collect)
    .option("--prices <source>", '"aws" to read your regions\' prices and offerings with the AWS CLI, or a saved file')
    .option("--save-prices <file>", "with --prices: write them to a file, for runs without credentials");
}

export function priceOptions({ only, prices, savePrices }: PriceOptions, self: Command): PriceOptions {
  if (savePrices !== undefined && prices === undefined) self.error("error: --save-prices needs --prices aws");
  return { only: only?.flatMap((names) => names.split(",")), prices, savePrices };
}
