// `--prices aws` with the real AWS CLI: moto answers for EC2, and a server of two pages for the price list, which moto lacks.
import { readFileSync } from "node:fs";
import { createServer } from "node:http";
import { join } from "node:path";
import { bodyOf, keelson, listen, ROOT, startAws, tempFolder } from "./rig";

const FLEET = join(ROOT, "examples/capacity/fleet.yaml");

const product = (instanceType, USD) =>
  JSON.stringify({
    product: { attributes: { instanceType } },
    terms: {
      OnDemand: { "SKU.TERM": { priceDimensions: { "SKU.TERM.RATE": { unit: "Hrs", pricePerUnit: { USD } } } } },
    },
  });

test("prices come from AWS, and again from the saved file without it", async () => {
  const aws = await startAws();
  const regionsAsked = new Set();
  const priceList = createServer(async (request, response) => {
    const { Filters, NextToken } = JSON.parse(await bodyOf(request));
    const filter = (name) => Filters.find(({ Field }) => Field === name).Value;
    regionsAsked.add(filter("regionCode"));
    const pages = [
      { PriceList: [product("m7g.large", "0.0900000000")], NextToken: "2" },
      { PriceList: [product("m7g.xlarge", "0.18")] },
    ];
    response.end(JSON.stringify(filter("tenancy") === "Shared" ? pages[NextToken ? 1 : 0] : { PriceList: [] }));
  });
  const env = { ...aws.env, AWS_ENDPOINT_URL_PRICING: `http://127.0.0.1:${await listen(priceList)}` };
  const file = join(tempFolder("prices"), "prices.json");

  const live = await keelson(["capacity", FLEET, "--format=json", "--prices=aws", `--save-prices=${file}`], { env });
  expect(
    JSON.parse(live.stdout).pools[0].instanceTypes.map(({ name, onDemandPrice }) => [name, onDemandPrice]),
  ).toEqual([
    ["m7g.large", 0.09],
    ["m7g.xlarge", 0.18],
  ]);
  expect([...regionsAsked]).toEqual(["us-east-1"]);
  const { zones, spot } = JSON.parse(readFileSync(file, "utf8")).regions["us-east-1"];
  expect(zones["m7g.large"]).toEqual(expect.arrayContaining(["us-east-1a", "us-east-1b"]));
  expect(Object.values(spot["m7g.large"])[0]).toBeGreaterThan(0);

  const calls = aws.calls.length;
  const saved = await keelson(["capacity", FLEET, "--format=json", `--prices=${file}`], { env });
  expect([saved.stdout, aws.calls.length]).toEqual([live.stdout, calls]);
});
