/** The folder of upstream projects' CRDs, chart values, policies and examples, when it is given. */
export const UPSTREAM = process.env.KEELSON_UPSTREAM;

/** `describe`, or a skipped one that names what it lacks. */
export function describeWithUpstream(name, body: (upstream: string) => void) {
  if (UPSTREAM) describe(name, () => body(UPSTREAM));
  else test.skip(`${name} (skipped: lacks KEELSON_UPSTREAM)`, () => {});
}
