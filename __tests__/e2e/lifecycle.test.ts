import { expectInterruptionsToArrive } from "./lifecycle/interruptions";
import { expectNoDrift, NEW_CLUSTER, realSources, scenario, startScenario } from "./lifecycle/scenario";
import { beforeUpdate, expectDestroy, expectIdentity, expectRemoval, expectUpdate } from "./lifecycle/steps";

if (!realSources.met) realSources.test("the same scenario with the real module and charts", async () => {});

scenario(
  "a new cluster with Pod Identity is applied, settles, gets interruptions, is updated and leaves nothing",
  async () => {
    const run = await startScenario(NEW_CLUSTER);
    beforeUpdate(run);
    await (await run.synth()).deploy();
    await expectNoDrift(run);
    await expectIdentity(run, "pod-identity");
    await expectInterruptionsToArrive(run);
    await expectUpdate(run);
    expect(await run.addons.drift()).toBe("");
    await expectRemoval(run);
    await expectDestroy(run);
  },
);
