import { formatPath, groupBy, hasToken, type Rule } from "../../../core";
import type { ResolvedCluster } from "../../cluster";
import type { Installed } from "../../installable";

export const ownedTwice: Rule<ResolvedCluster> = {
  name: "addons/two-owners",
  severity: "error",
  summary: "Two add-ons, workload roles or releases claim one release, service account or role name.",
  *check({ installed }) {
    const claims = installed.flatMap((owner) =>
      owner.owns.map(({ what, path }) => ({ what, owner, path: [...owner.path, ...path] })),
    );
    const isPlain = ({ section }: Installed): boolean => section === "releases" || section === "manifests";
    for (const [what, [first, ...others]] of groupBy(claims, (claim) => claim.what)) {
      for (const { owner, path } of hasToken(what) ? [] : others) {
        // Other rules report two releases with one name, and two entries with one key.
        if (isPlain(owner) && (isPlain(first.owner) || owner.key === first.owner.key)) continue;
        yield {
          path,
          message: `This and ${formatPath(first.path)} would both own ${what}.`,
          fix: 'Give one of them another name. For more permissions, add "statements" to the first.',
        };
      }
    }
  },
};
