// Where each task goes: a column for each stage and a band for each lane. It takes one pass and a sort, so that a plan
// of 10,000 tasks is laid out between two frames, and it reads no status, so that nothing moves as the plan runs.

import { criticalPath, type GraphNode, type GraphTask, linkTasks } from "../../../src/protocol/plan-order.ts";

export interface Shape extends GraphTask {
  lane?: string | undefined;
}

export interface Box {
  x: number;
  y: number;
  width: number;
  height: number;
}

export interface Spot {
  id: string;
  x: number;
  y: number;
  needs: Spot[];
  dependants: Spot[];
  /** Its place on the critical path. */
  step?: number;
}

export interface Layout {
  /** Every task comes after all that it needs. */
  spots: Map<string, Spot>;
  lanes: (Box & { name: string })[];
  bounds: Box;
}

export const card = { width: 208, height: 72 };
const gap = { x: 48, y: 16 };
const pitch = { x: card.width + gap.x, y: card.height + gap.y };
const lanePadding = { top: 34, side: 16, between: 12 };

type Node = GraphNode<Shape>;

/** A large cell is folded into several columns, so that a wide plan is not one endless column. */
function rowsFor(tasks: number): number {
  const columns = Math.ceil(tasks / Math.max(12, 1.6 * Math.sqrt(tasks)));
  return Math.ceil(tasks / columns);
}

function laneOf({ task }: Node): string {
  return task.lane ?? "";
}

/** In the order that the plan names them, and the tasks without one last. */
function stackLanes(nodes: Node[], rows: Map<string, number>): Map<string, { y: number; height: number }> {
  const names = [...new Set(nodes.toSorted((a, b) => a.position - b.position).map(laneOf))];
  const lanes = new Map<string, { y: number; height: number }>();
  let y = 0;
  for (const name of names.sort((a, b) => Number(a === "") - Number(b === ""))) {
    const height = lanePadding.top + (rows.get(name) ?? 0) * pitch.y;
    lanes.set(name, { y, height });
    y += height + lanePadding.between;
  }
  return lanes;
}

export function layOut(tasks: Shape[]): Layout {
  const nodes = linkTasks(tasks);
  const spots = new Map(
    nodes.map(({ task: { id } }): [string, Spot] => [id, { id, x: 0, y: 0, needs: [], dependants: [] }]),
  );
  const spotOf = ({ task }: Node): Spot => spots.get(task.id) as Spot;
  for (const node of nodes)
    Object.assign(spotOf(node), { needs: node.needs.map(spotOf), dependants: node.dependants.map(spotOf) });
  for (const [step, { id }] of criticalPath(nodes).entries()) (spots.get(id) as Spot).step = step;

  const stages = [...Map.groupBy(nodes, ({ depth }) => depth)]
    .sort(([a], [b]) => a - b)
    .map(([, stage]) => Map.groupBy(stage, laneOf));
  const rows = new Map<string, number>();
  for (const [lane, cell] of stages.flatMap((stage) => [...stage]))
    rows.set(lane, Math.max(rows.get(lane) ?? 0, rowsFor(cell.length)));
  const lanes = stackLanes(nodes, rows);

  let column = 0;
  for (const stage of stages) {
    let columns = 1;
    for (const [lane, cell] of stage) {
      const top = (lanes.get(lane)?.y ?? 0) + lanePadding.top;
      const height = rows.get(lane) ?? 1;
      // Level with what it needs, where there is room, which keeps most edges short and apart.
      const wishOf = ({ needs }: Node): number =>
        needs.reduce((sum, need) => sum + spotOf(need).y, 0) / (needs.length || 1);
      const wishes = cell
        .map((node) => ({ node, y: wishOf(node) }))
        .sort((a, b) => a.y - b.y || a.node.position - b.node.position);
      const folds = Math.ceil(cell.length / height);
      columns = Math.max(columns, folds);

      let row = -1;
      for (const [index, { node, y }] of wishes.entries()) {
        const lowest = height - (cell.length - index);
        row = folds > 1 ? index % height : Math.min(lowest, Math.max(row + 1, Math.floor((y - top) / pitch.y)));
        const x = lanePadding.side + (column + Math.floor(index / height)) * pitch.x;
        Object.assign(spotOf(node), { x, y: top + row * pitch.y });
      }
    }
    column += columns;
  }

  const width = column * pitch.x - gap.x + 2 * lanePadding.side;
  const bands = [...lanes].map(([name, band]) => ({ name, x: 0, width, ...band }));
  const last = bands.at(-1);
  return {
    spots,
    lanes: bands.some(({ name }) => name !== "") ? bands : [],
    bounds: { x: 0, y: 0, width, height: last ? last.y + last.height : 0 },
  };
}

export function isCritical(need: Spot, dependant: Spot): boolean {
  return need.step !== undefined && dependant.step === need.step + 1;
}

function curve(fromX: number, fromY: number, toX: number, toY: number): string {
  const middle = (fromX + toX) / 2;
  return `C${middle},${fromY} ${middle},${toY} ${toX},${toY}`;
}

/** An edge that passes over a column runs between the rows, so that it never seems to touch a task on its way. */
export function edgePath(need: Spot, dependant: Spot): string {
  const [fromX, fromY] = [need.x + card.width, need.y + card.height / 2];
  const [toX, toY] = [dependant.x, dependant.y + card.height / 2];
  if (toX - fromX <= gap.x) return `M${fromX},${fromY}${curve(fromX, fromY, toX, toY)}`;

  const between = fromY + (toY < fromY ? -pitch.y : pitch.y) / 2;
  const out = curve(fromX, fromY, fromX + gap.x, between);
  return `M${fromX},${fromY}${out}H${toX - gap.x}${curve(toX - gap.x, between, toX, toY)}`;
}

function nearest(from: Spot, others: Spot[]): Spot | undefined {
  const distance = ({ x, y }: Spot): number => Math.hypot(x - from.x, y - from.y);
  return others.toSorted((a, b) => distance(a) - distance(b))[0];
}

/** Sideways the keys follow an edge to the next column, or else go to its nearest task, so every task can be reached. */
export function neighbour({ spots }: Layout, from: Spot, key: string): Spot | undefined {
  const all = [...spots.values()];
  if (key === "ArrowUp" || key === "ArrowDown") {
    return nearest(
      from,
      all.filter(({ x, y }) => x === from.x && (key === "ArrowUp" ? y < from.y : y > from.y)),
    );
  }

  const [linked, x] = key === "ArrowLeft" ? [from.needs, from.x - pitch.x] : [from.dependants, from.x + pitch.x];
  const isBeside = (spot: Spot): boolean => spot.x === x;
  return nearest(from, linked.filter(isBeside)) ?? nearest(from, all.filter(isBeside));
}
