import { field, type LiveObject, type ObjectType } from "./objects";
import { ApiError } from "./request";

export type Method = "GET" | "POST" | "PATCH" | "DELETE";
export type Send = (method: Method, path: string, body?: unknown) => Promise<unknown>;

const PAGE_SIZE = "250";

interface Resource {
  readonly name: string;
  readonly kind: string;
  readonly namespaced: boolean;
}

interface Place {
  readonly namespace?: string;
  readonly name?: string;
}

interface Selection {
  readonly namespace?: string;
  readonly labelSelector?: string;
  readonly fieldSelector?: string;
}

/** A cluster's objects, of any kind. A kind that the cluster does not serve has no objects. */
export class Api {
  private readonly documents = new Map<string, Promise<unknown>>();

  constructor(private readonly send: Send) {}

  /** Something that does not change during a run, such as `/version`. It is fetched once. */
  document(path: string): Promise<unknown> {
    const document = this.documents.get(path) ?? this.send("GET", path).catch(unlessMissing);
    this.documents.set(path, document);
    document.catch(() => this.documents.delete(path));
    return document;
  }

  /** For when a CRD has been added. */
  forgetDocuments(): void {
    this.documents.clear();
  }

  async get(type: ObjectType, place: Place & { readonly name: string }): Promise<LiveObject | undefined> {
    const path = await this.pathOf(type, place);
    if (path === undefined) return undefined;
    return (await this.send("GET", path).catch(unlessMissing)) as LiveObject | undefined;
  }

  async list(type: ObjectType, { namespace, ...selectors }: Selection = {}): Promise<LiveObject[]> {
    const path = await this.pathOf(type, { namespace });
    if (path === undefined) return [];
    const items = await this.pages(path, { ...selectors, limit: PAGE_SIZE }).catch((error: unknown) => {
      if (!(error instanceof ApiError && error.status === 410)) throw error;
      // The token for the next page has expired. A new one might too, so this asks for all at once, as client-go does.
      return this.pages(path, selectors);
    });
    return items.map((item) => ({ ...type, ...item }));
  }

  /** Gives the object as the server stored it. */
  async create(object: LiveObject): Promise<LiveObject> {
    const path = await this.servedPathOf(object, { namespace: object.metadata.namespace });
    return (await this.send("POST", path, object)) as LiveObject;
  }

  async patch(object: LiveObject, change: object): Promise<void> {
    await this.send("PATCH", await this.servedPathOf(object, object.metadata), change);
  }

  async delete(object: LiveObject): Promise<void> {
    await this.send("DELETE", await this.servedPathOf(object, object.metadata)).catch(unlessMissing);
  }

  async resourceOf({ apiVersion, kind }: ObjectType): Promise<Resource | undefined> {
    const resources = field<Resource[]>(await this.document(groupPath(apiVersion)), "resources");
    return resources?.find((resource) => resource.kind === kind && !resource.name.includes("/"));
  }

  private async pages(path: string, query: Record<string, string>): Promise<LiveObject[]> {
    const pages: LiveObject[][] = [];
    let next = "";
    do {
      const page = await this.send("GET", `${path}?${new URLSearchParams({ ...query, continue: next })}`);
      pages.push(field<LiveObject[]>(page, "items") ?? []);
      next = field<string>(page, "metadata.continue") ?? "";
    } while (next !== "");
    return pages.flat();
  }

  private async servedPathOf(type: ObjectType, place: Place): Promise<string> {
    const path = await this.pathOf(type, place);
    if (path === undefined) throw new ApiError(404, `The cluster serves no ${type.kind} in ${type.apiVersion}.`);
    return path;
  }

  private async pathOf(type: ObjectType, { namespace, name }: Place): Promise<string | undefined> {
    const resource = await this.resourceOf(type);
    if (resource === undefined) return undefined;
    const scope = resource.namespaced && namespace !== undefined ? ["namespaces", namespace] : [];
    const steps = [...scope, resource.name, ...(name === undefined ? [] : [name])];
    return `${groupPath(type.apiVersion)}/${steps.map(encodeURIComponent).join("/")}`;
  }
}

export function groupPath(apiVersion: string): string {
  return `${apiVersion.includes("/") ? "/apis" : "/api"}/${apiVersion}`;
}

function unlessMissing(error: unknown): undefined {
  if (error instanceof ApiError && error.status === 404) return undefined;
  throw error;
}
