// The releases of a Helmfile, and their values.
import { isAbsolute, join } from "node:path";
import { quote } from "../../constructs/core";
import { KARPENTER_CHARTS } from "../../constructs/karpenter/versions";
import { addValues, importSet, isSet, otherThan, type Release } from "./release";
import type { ImportDraft } from "./draft";
import { SourceNode } from "./source-node";
import { TEMPLATE_FIX, type Reader } from "./read";

const INCLUDES = ["bases", "helmfiles", "environments", "templates", "helmDefaults"];
const READ_KEYS = ["name", "namespace", "chart", "version", "values", "set", "installed"];
/** The last four say how Helmfile runs. `helmfile build` writes them. */
const TOP_KEYS = "releases repositories namespace commonLabels filepath renderedvalues helmBinary kustomizeBinary";

export function isHelmfile(document: SourceNode): boolean {
  return ["releases", "repositories", ...INCLUDES].some((key) => document.keys.includes(key));
}

export function helmfileReleases(draft: ImportDraft, documents: readonly SourceNode[], reader: Reader): Release[] {
  for (const piece of documents.flatMap((document) => otherThan(document, TOP_KEYS)).filter(isSet)) {
    const fix = 'If it bears on a release, import the output of "helmfile build".';
    draft.dropped(piece, `${quote(piece.path.at(-1))} is not read.`, fix);
  }

  const repositories = documents.flatMap((document) => document.at("repositories").items);
  return documents
    .flatMap((document) => document.at("releases").items)
    .flatMap((release): Release[] => {
      const [name = "", chart = ""] = [release.at("name").text, release.at("chart").text];
      if (release.at("installed").value === false) {
        draft.changed(release, `The release ${quote(name)} is not installed, and is left out.`);
        return [];
      }
      const repository = repositories.find((one) => chart.startsWith(`${one.at("name").text}/`));
      const addAll = (draft: ImportDraft): void => {
        if (repository && chart.endsWith("/karpenter")) noteRepository(draft, repository);
        refuseTemplates(draft, release);
        for (const entry of listAt(draft, release.at("values"))) {
          for (const values of typeof entry.value === "string"
            ? valuesFile(draft, entry, entry.value, reader)
            : [entry])
            addValues(draft, values);
        }
        for (const entry of listAt(draft, release.at("set"))) importSet(draft, entry, { hasLists: false });
      };
      // The file's namespace wins over a release's (ApplyOverrides in Helmfile's state.go).
      const common = new SourceNode(release.source).at("namespace");
      const [version, namespace] = [release.at("version"), common.text ? common : release.at("namespace")];
      return [
        {
          piece: release,
          id: name,
          needs: release.at("needs"),
          name,
          chart: repository ? chart.slice(chart.indexOf("/") + 1) : chart,
          repository: repository?.at("url").text,
          version,
          namespace,
          unread: [
            ...otherThan(release, `${READ_KEYS.join(" ")} needs`),
            ...(repository ? otherThan(repository, "name url oci") : []),
          ],
          addValues: addAll,
        },
      ];
    });
}

function listAt(draft: ImportDraft, piece: SourceNode): SourceNode[] {
  if (piece.isGiven && !Array.isArray(piece.value))
    draft.refuse(piece, "import/unreadable-values", "Helmfile takes a list here.", 'Start each entry with "- ".');
  return piece.items;
}

function noteRepository(draft: ImportDraft, repository: SourceNode): void {
  const url = repository.at("url").text;
  if (url !== undefined && !url.includes("://") && repository.at("oci").text !== "true") {
    const message = `${quote(url)} is an OCI registry, and without "oci: true" Helmfile takes it for a chart repository and fails.`;
    draft.changed(
      repository,
      message,
      `Keelson pulls from ${KARPENTER_CHARTS}. To go on using the Helmfile, add "oci: true".`,
    );
  }
}

function refuseTemplates(draft: ImportDraft, release: SourceNode): void {
  for (const piece of release.walk()) {
    if (!READ_KEYS.includes(String(piece.path[release.path.length])) || !piece.text?.includes("{{")) continue;
    draft.refuse(piece, "import/template", "This is a template, which only Helmfile can fill in.", TEMPLATE_FIX);
  }
}

function valuesFile(draft: ImportDraft, entry: SourceNode, name: string, reader: Reader): SourceNode[] {
  if (name.includes("{{")) return [];
  if (name.endsWith(".gotmpl") || name.includes("://")) {
    draft.refuse(
      entry,
      "import/template",
      `${quote(name)} is a template or a remote file, which only Helmfile can read.`,
      TEMPLATE_FIX,
    );
    return [];
  }
  // A file may be called "-", which here is not standard input.
  return reader.documents((isAbsolute(name) ? name : join(entry.source.folder, name)).replace(/^-$/, "./-"));
}
