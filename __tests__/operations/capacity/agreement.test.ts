// Replays what the real controller launched in the end-to-end test `packing-differential`.
import { testAgreement } from "../../support/packing-comparison";

// A recording leaves nothing to chance, so its bound is tighter than the live test's.
testAgreement(require("../../support/packing-launches.json"), { meanPercent: 3.5 });
