import type { TerraformStack } from "cdktf";
import { Construct, type IConstruct } from "constructs";
import type { Problem } from "../core";
import { Component, type Dependency, type Position } from "../terraform/component.construct";
import { checkApp, type AppMember, type Part } from "./check-app.construct";
import { ANY_CLUSTER, nodesOf, type Platform } from "./cluster";
import type { Installable, NodesAtHand, Placed } from "./installable";

/** Caches each app's problems by construct path, until the app gets another construct. */
const findings = new WeakMap<IConstruct, Map<unknown, Problem[]>>();

/** A construct that is a cluster, or is installed on one. It registers with `join`, and `checkApp` then checks it with the others. */
export abstract class InstalledComponent extends Component {
  private part?: Part;
  private readonly after: readonly Dependency[];

  constructor(scope: Construct, id: string, props: Position = {}, after = props.dependsOn ?? []) {
    super(scope, id, props);
    this.after = after;
    findings.delete(this.node.root);
  }

  protected join(part: Part): void {
    this.part = part;
  }

  /** Like `join`, and places its pods on the cluster's first nodes and on the nodes that its dependencies bring. */
  protected joinPlaced(platform: Platform, installable: Installable): Placed {
    const earlier = new Set(this.awaited());
    for (const one of earlier) for (const next of one.awaited()) earlier.add(next);
    const sources = [...earlier].flatMap(({ part }) => part?.installable ?? []);
    const placed = installable.place(platform.existing ? undefined : nodesOf(platform.nodes(), () => sources));
    const place = (nodes?: NodesAtHand): Placed => installable.place(nodes, placed.placement);
    this.join({ platform: platform === ANY_CLUSTER ? undefined : platform, installable: { ...installable, place } });
    return placed;
  }

  /** The installables of the constructs in its `dependsOn`. */
  protected get awaitedInstallables(): Installable[] {
    return this.awaited().flatMap(({ part }) => part?.installable ?? []);
  }

  /** The problems with this construct's props. Pass it to `settings` as the check. */
  protected readonly problems = (): Problem[] => {
    const { root, path } = this.node;
    if (!findings.has(root)) {
      const all = root.node.findAll();
      const members = all.flatMap((one) => (one instanceof InstalledComponent && one.asMember()) || []);
      findings.set(root, checkApp(members, all));
    }
    return (findings.get(root)?.get(path) ?? []).map((problem) => ({ ...problem, path: problem.path.slice(1) }));
  };

  private awaited(dependencies = this.after): InstalledComponent[] {
    const scopes = dependencies.flatMap((one) => (Construct.isConstruct(one) ? one.node.scopes : []));
    return scopes.filter(
      (one): one is InstalledComponent => one instanceof InstalledComponent && one.part !== undefined,
    );
  }

  /** The outermost Keelson construct, which the user made. It reports the problems of its children. */
  private get owner(): InstalledComponent {
    const { scope } = this.node;
    return scope instanceof InstalledComponent ? scope.owner : this;
  }

  private asMember(): AppMember | undefined {
    if (this.part === undefined) return undefined;
    const children = this.node.children.filter((child) => child instanceof InstalledComponent);
    return {
      ...this.part,
      construct: this,
      path: this.node.path,
      ownerPath: this.owner.node.path,
      isCluster: !this.isChecked && !this.part.installable && !this.part.connection,
      dependsOn: [...this.awaited(), ...children].map(({ node }) => node.path),
      awaitsUnknown: this.after.some((other) => this.awaited([other]).length === 0),
      waivers: this.waivers,
      settings: this.ownSettings,
    };
  }
}

/** Tells the rules which cluster a stack's Helm provider reaches, and how. */
export class ClusterConnection extends InstalledComponent {
  constructor(
    stack: TerraformStack,
    readonly platform: Platform,
    connection: Part["connection"],
    alias = "cluster",
  ) {
    super(stack, `${alias}-connection`);
    this.join({ platform, connection });
  }
}
