// Opens the HTML report in a real browser, which can resolve no host.
import { existsSync, writeFileSync } from "node:fs";
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { chromium } from "playwright-core";
import { report } from "../../operations/report";
import { reportPage } from "../../operations/report/html";
import { ROOT, tempFolder } from "./rig";

const BROWSER = process.env.KEELSON_BROWSER ?? "/usr/bin/chromium";
const MARKUP = '</script><img src="x" onerror="document.title=1"><b>&amp;';
const hasBrowser = existsSync(BROWSER);

(hasBrowser ? describe : describe.skip)(
  `the HTML report${hasBrowser ? "" : " (skipped: lacks KEELSON_BROWSER)"}`,
  () => {
    let browser, page;
    const [complaints, requests] = [[], []];
    const pool = () => page.locator('details[data-name="spot"]');
    const firstType = () => pool().locator("tbody td").first().textContent();
    const plotted = () =>
      pool()
        .locator("canvas")
        .evaluate((canvas) => globalThis.Chart.getChart(canvas).data.datasets.flatMap(({ data }) => data));

    beforeAll(async () => {
      const found = await report(join(ROOT, "examples/karpenter-new-cluster.yaml"));
      const [cluster] = found.clusters;
      // No fleet file can have such names, but the page must not rest on that.
      const instanceTypes = [{ ...cluster.pools[0].instanceTypes[0], name: MARKUP }];
      const odd = { ...cluster, name: MARKUP, pools: [{ ...cluster.pools[0], name: MARKUP, instanceTypes }] };
      const file = join(tempFolder("report"), "report.html");
      writeFileSync(file, reportPage({ ...found, clusters: [cluster, odd] }));

      browser = await chromium.launch({ executablePath: BROWSER, args: ["--host-resolver-rules=MAP * ~NOTFOUND"] });
      page = await browser.newPage({ offline: true, colorScheme: "light" });
      page.on("console", (message) => complaints.push(message.text()));
      page.on("pageerror", (error) => complaints.push(error.message));
      page.on("request", (request) => requests.push(request.url()));
      await page.goto(pathToFileURL(file).href);
    });
    afterAll(() => browser?.close());

    test("draws each zone with its subnets and nodes, and the way of an interruption", async () => {
      const figure = page.getByRole("figure").first();
      expect(await figure.locator(".zone").count()).toBe(3);
      expect(await figure.locator(".zone .private").first().innerText()).toMatch(/\/19[^]*system[^]*spot/);
      expect(await figure.locator(".path").innerText()).toMatch(/EventBridge[^]*SQS[^]*Karpenter/);
    });

    test("filters the table and the plot, and sorts, by keyboard alone", async () => {
      await pool().locator("summary").focus();
      await page.keyboard.press("Tab");
      await page.keyboard.type("m7g. arm64");
      expect(await pool().locator("output").textContent()).toMatch(/^9 of \d+ types$/);
      expect(await firstType()).toBe("m7g.medium");
      expect((await plotted()).length).toBe(9);

      // Past the choice of size, the scrolling region, "Type" and "Arch", to "vCPUs".
      for (const key of ["Tab", "Tab", "Tab", "Tab", "Tab", "Enter", "Enter"]) await page.keyboard.press(key);
      expect(await pool().locator('[aria-sort="descending"]').textContent()).toBe("vCPUs");
      expect(await firstType()).toBe("m7g.16xlarge");
    });

    test("keeps users' text as text", async () => {
      const details = page.locator("#cluster-1 details");
      await details.locator("summary").focus();
      await page.keyboard.press("Enter");
      expect(await details.locator("tbody td").first().textContent()).toBe(MARKUP);
      expect(await page.locator("#cluster-1 h2").textContent()).toContain(MARKUP);
      expect([await page.locator("img").count(), await page.title()]).toEqual([0, "Fleet report"]);
    });

    test("follows dark mode, in the plot too", async () => {
      const colours =
        "getComputedStyle(document.body).backgroundColor + Object.values(Chart.instances)[0].options.scales.x.ticks.color";
      expect(await page.evaluate(colours)).toBe("rgb(255, 255, 255)#57606a");
      await page.emulateMedia({ colorScheme: "dark" });
      await page.evaluate("new Promise((done) => requestAnimationFrame(() => requestAnimationFrame(done)))");
      expect(await page.evaluate(colours)).toBe("rgb(13, 17, 23)#9ba6b2");
    });

    test("loads nothing but itself, and logs no error", () => {
      expect([requests.length, complaints]).toEqual([1, []]);
    });
  },
);
