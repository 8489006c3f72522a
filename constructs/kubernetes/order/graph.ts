/** Who waits for whom. Nothing here recurses, since a chain may be thousands long. */
export class Graph<Node> {
  private readonly earlier = new Map<Node, Set<Node>>();
  private readonly later = new Map<Node, Set<Node>>();

  add(first: Node, then: Node): void {
    this.earlier.set(then, (this.earlier.get(then) ?? new Set<Node>()).add(first));
    this.later.set(first, (this.later.get(first) ?? new Set<Node>()).add(then));
  }

  /** Makes each of the others wait for `first`, except those that `first` waits for. */
  addUnlessCircular(first: Node, others: readonly Node[]): void {
    const added = others.filter((then) => !this.before(then).has(first));
    if (added.length === 0) return;
    const awaited = this.allBefore([first]);
    for (const then of added) if (!awaited.has(then)) this.add(first, then);
  }

  /** What a node waits for directly. */
  before(node: Node): ReadonlySet<Node> {
    return this.earlier.get(node) ?? new Set();
  }

  /** The nodes themselves and all that they wait for, as far as the way leads over nodes that `admits` accepts. */
  allBefore(nodes: Iterable<Node>, admits?: (node: Node) => boolean): Set<Node> {
    return reach(this.earlier, nodes, admits);
  }

  /** Likewise, for what waits for them. */
  allAfter(nodes: Iterable<Node>, admits?: (node: Node) => boolean): Set<Node> {
    return reach(this.later, nodes, admits);
  }

  /** The nodes, each after what it waits for, and the cycles that prevent that. In a cycle each waits for the next. */
  sort(nodes: readonly Node[]): { sorted: Node[]; cycles: Node[][] } {
    const sorted = new Set<Node>();
    const cycles: Node[][] = [];
    const trail: { node: Node; rest: Iterator<Node> }[] = [];
    const depths = new Map<Node, number>();
    // Circles that share a node are reported one at a time, so the trail up to here starts no other.
    let reported = 0;

    const enter = (node: Node): void => {
      if (sorted.has(node)) return;
      const depth = depths.get(node);
      if (depth === undefined) {
        depths.set(node, trail.length);
        trail.push({ node, rest: this.before(node).values() });
      } else if (depth >= reported) {
        cycles.push(trail.slice(depth).map((one) => one.node));
        reported = trail.length;
      }
    };
    for (const node of nodes) {
      enter(node);
      for (let top = trail.at(-1); top !== undefined; top = trail.at(-1)) {
        const next = top.rest.next();
        if (!next.done) {
          enter(next.value);
          continue;
        }
        trail.pop();
        sorted.add(top.node);
        reported = Math.min(reported, trail.length);
      }
    }
    return { sorted: [...sorted], cycles };
  }
}

function reach<Node>(
  edges: ReadonlyMap<Node, ReadonlySet<Node>>,
  from: Iterable<Node>,
  admits: (node: Node) => boolean = () => true,
): Set<Node> {
  const reached = new Set([...from].filter(admits));
  for (const node of reached) for (const next of edges.get(node) ?? []) if (admits(next)) reached.add(next);
  return reached;
}
