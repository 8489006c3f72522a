import type { Command } from "commander";
import { printable } from "../constructs/core";
import type { PriceOptions } from "../operations/capacity";
import { fleetTable, type FleetReport } from "../operations/report";
import { command, formatOption, priceOptions, withPriceOptions } from "./command";
import { printJson, stdout, table } from "./print";

interface Options extends PriceOptions {
  readonly format: "text" | "json" | "html";
}

export function reportCommand(): Command {
  return withPriceOptions(
    command("report", "list a fleet's clusters, versions, pools and add-ons, or draw them on one HTML page", [
      "keelson report fleet.yaml",
      "keelson report fleet.yaml --format html > report.html",
    ]).argument("<file>", "the fleet file"),
  )
    .addOption(formatOption("text", "json", "html"))
    .action(run);
}

async function run(file: string, options: Options, self: Command): Promise<void> {
  const { report } = require("../operations/report") as typeof import("../operations/report");
  const result = await report(file, priceOptions(options, self));
  if (options.format === "json") return printJson(withCounts(result));
  if (options.format === "html") {
    const { reportPage } = require("../operations/report/html") as typeof import("../operations/report/html");
    stdout.write(reportPage(result));
    return;
  }
  stdout.write(asText(result));
  process.stderr.write(result.notes.map((note) => `${printable(note)}\n`).join(""));
}

/** `keelson capacity` lists the instance types. */
function withCounts({ clusters, notes }: FleetReport): object {
  return {
    clusters: clusters.map(({ pools, ...cluster }) => ({
      ...cluster,
      kubernetesVersion: cluster.kubernetesVersion ?? null,
      pools: pools.map(({ kind, name, capacityTypes, zones, instanceTypes, maxMonthlyCost }) => ({
        ...{ kind, name, capacityTypes, zones },
        instanceTypeCount: instanceTypes.length,
        maxMonthlyCost,
      })),
    })),
    notes,
  };
}

/** A cluster takes as many lines as its longest cell has entries. */
function asText({ clusters }: FleetReport): string {
  const { headings, rows } = fleetTable(clusters);
  const lines = rows.flatMap((own, index) => {
    const cells = [[clusters[index]?.name ?? ""], ...own];
    const height = Math.max(...cells.map(({ length }) => length));
    return Array.from({ length: height }, (_, line) =>
      cells.map((entries) => printable(entries[line] ?? (line === 0 ? "-" : ""))),
    );
  });
  return `${table([["Cluster", ...headings].map((heading) => heading.toUpperCase()), ...lines]).join("\n")}\n`;
}
