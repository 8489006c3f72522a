import { listOf, quote, valueAt, type Finding, type Path, type Rule } from "../../../../core";
import type { ClassSubject } from "../subject";

/** For each selector: the keys that must stand alone, and the others that are enough to select by. */
const SELECTORS = {
  amiSelectorTerms: { alone: ["alias", "id", "ssmParameter"], enough: ["name", "tags"] },
  subnetSelectorTerms: { alone: ["id"], enough: ["tags"] },
  securityGroupSelectorTerms: { alone: ["id", "name"], enough: ["tags"] },
  capacityReservationSelectorTerms: { alone: ["id"], enough: ["tags", "instanceMatchCriteria"] },
};

export const invalidSelectorTerm: Rule<ClassSubject> = {
  name: "karpenter/invalid-selector-term",
  severity: "error",
  summary:
    "A selector term selects by nothing, or by two things that exclude each other, or an AMI alias stands beside other terms.",
  *check({ nodeClass }) {
    for (const [selector, keys] of Object.entries(SELECTORS)) {
      const terms: readonly object[] = nodeClass[selector as keyof typeof SELECTORS] ?? [];
      for (const [index, term] of terms.entries()) yield* judge(term, keys, [selector, index]);
    }
    const { placementGroupSelector, amiSelectorTerms } = nodeClass;
    if (placementGroupSelector)
      yield* judge(placementGroupSelector, { alone: ["name", "id"], enough: [] }, ["placementGroupSelector"]);

    const alias = amiSelectorTerms.findIndex((term) => term.alias !== undefined);
    if (alias >= 0 && amiSelectorTerms.length > 1) {
      yield {
        path: ["amiSelectorTerms", alias],
        message: "An alias must be the only term.",
        fix: "Remove the other terms, or the alias.",
      };
    }
  },
};

function* judge(term: object, { alone, enough }: { alone: string[]; enough: string[] }, path: Path): Iterable<Finding> {
  const given = Object.keys(term).filter((key) => valueAt(term, [key]) !== undefined);
  const sole = alone.find((key) => given.includes(key));
  const isEmptyMap = (key: string): boolean => JSON.stringify(valueAt(term, [key])) === "{}";
  if (sole !== undefined && given.length > 1) {
    const others = listOf(
      given.filter((key) => key !== sole),
      "and",
    );
    yield { path, message: `${quote(sole)} cannot share a term with ${others}.`, fix: "Keep one of them." };
  } else if (sole === undefined && !given.some((key) => enough.includes(key) && !isEmptyMap(key))) {
    yield { path, message: "This term does not say what to select.", fix: `Give it ${listOf([...alone, ...enough])}.` };
  }
}
