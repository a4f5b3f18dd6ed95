/** Where a wire runs, so that loops and parallel wires stay apart and none hides behind a node. */

import { bottom, boundsOf, contains, grown, overlaps, right, type Box, type Point } from './geometry';

type Curve = [Point, Point, Point, Point];

export interface Route {
  /** SVG path data. */
  path: string;
  label: Point;
  /** Points along it, close enough to test what it touches. */
  points: Point[];
}

export interface RouteRequest {
  source: Box;
  target: Box;
  /** One for each relationship that the wire carries. */
  starts: [Point, ...Point[]];
  end: Point;
  /** This wire's place among those that join the same two nodes. */
  lane: number;
  lanes: number;
}

/** The height of a wire's label when it shows a queue, with a gap. */
const LANE = 54;
/** Room for the badges that sit on top of a node. */
export const BADGE_ROOM = 28;
const CLEARANCE = 36;
const LEAST_FORWARD_SPAN = 30;
const POINT_SPACING = 16;

const at = (x: number, y: number): Point => ({ x, y });

/** Leaves and arrives level. */
function ease(from: Point, to: Point): Curve {
  const middle = (from.x + to.x) / 2;
  return [from, at(middle, from.y), at(middle, to.y), to];
}

/** A half turn that bulges to the right (1) or to the left (-1). */
function turn(from: Point, to: Point, side: 1 | -1, lane: number): Curve {
  const reach = side * (Math.min(64, 26 + Math.abs(to.y - from.y) / 4) + lane * 12);
  return [from, at(from.x + reach, from.y), at(to.x + reach, to.y), to];
}

function pointsOn([a, b, c, d]: Curve): Point[] {
  const steps = Math.min(200, Math.ceil((Math.abs(d.x - a.x) + Math.abs(d.y - a.y)) / POINT_SPACING) + 1);
  return Array.from({ length: steps + 1 }, (_, step) => {
    const t = step / steps;
    const u = 1 - t;
    const mix = (axis: 'x' | 'y') => u ** 3 * a[axis] + 3 * u * t * (u * b[axis] + t * c[axis]) + t ** 3 * d[axis];
    return at(mix('x'), mix('y'));
  });
}

function through(curves: Curve[], label: Point): Route {
  const text = ({ x, y }: Point) => `${Math.round(x * 10) / 10},${Math.round(y * 10) / 10}`;
  const path = curves
    .map(
      ([from, ...rest], index) =>
        `${curves[index - 1]?.[3] === from ? '' : `M${text(from)}`}C${rest.map(text).join(' ')}`,
    )
    .join('');
  return { path, label, points: curves.flatMap(pointsOn) };
}

function direct({ starts, end, lane, lanes }: RouteRequest): Route {
  const [start] = starts;
  const across = end.x - start.x;
  const down = end.y - start.y;
  const label = at(start.x + across / 2, start.y + down / 2 + (lane - (lanes - 1) / 2) * LANE);
  const before = at(label.x - across / 8, label.y - down / 4);
  const after = at(label.x + across / 8, label.y + down / 4);
  const arrivals = starts.map((from): Curve => [from, at(from.x + across / 4, from.y), before, label]);
  return through([...arrivals, [label, after, at(end.x - across / 4, end.y), end]], label);
}

/** Passes the nodes in the way on whichever side is nearer. */
function around({ starts, end, lane }: RouteRequest, blocked: Box): Route {
  const [start] = starts;
  const above = blocked.y - BADGE_ROOM - CLEARANCE - lane * LANE;
  const below = bottom(blocked) + CLEARANCE + lane * LANE;
  const level = (start.y + end.y) / 2;
  const y = level - above < below - level ? above : below;
  const enter = at(Math.max(blocked.x, start.x + CLEARANCE), y);
  const leave = at(Math.max(enter.x, Math.min(right(blocked), end.x - CLEARANCE)), y);
  const curves = [...starts.map((from) => ease(from, enter)), ease(enter, leave), ease(leave, end)];
  return through(curves, at((enter.x + leave.x) / 2, y));
}

/** Runs back between the two nodes if there is room, and otherwise under them and under all that is in the way. */
function backward({ source, target, starts, end, lane, lanes }: RouteRequest, others: Box[]): Route {
  const [start] = starts;
  const gapTop = Math.min(bottom(source), bottom(target));
  const gap = Math.max(source.y, target.y) - gapTop;
  let y =
    gap >= lanes * LANE
      ? gapTop + (gap - (lanes - 1) * LANE) / 2
      : Math.max(bottom(source), bottom(target)) + CLEARANCE;
  for (const other of others.filter((box) => box.x < start.x && right(box) > end.x).sort((a, b) => a.y - b.y)) {
    if (y > other.y - 12 && y < bottom(other) + 12) y = bottom(other) + CLEARANCE;
  }
  y += lane * LANE;
  const enter = at(start.x, y);
  const leave = at(end.x, y);
  const curves = [...starts.map((from) => turn(from, enter, 1, lane)), ease(enter, leave), turn(leave, end, -1, lane)];
  return through(curves, at((start.x + end.x) / 2, y));
}

export function route(request: RouteRequest, obstacles: readonly Box[]): Route {
  const { source, target, starts, end } = request;
  const area = grown(boundsOf([source, target]), 0, 4 * LANE);
  const others = obstacles.filter((box) => overlaps(box, area) && box !== source && box !== target);
  if (end.x - starts[0].x < LEAST_FORWARD_SPAN) return backward(request, others);

  const inTheWay = ({ points }: Route) => others.filter((box) => points.some((point) => contains(box, point)));
  const plain = direct(request);
  const blockers = inTheWay(plain);
  if (blockers.length === 0) return plain;
  const detour = around(request, boundsOf(blockers));
  return inTheWay(detour).length < blockers.length ? detour : plain;
}
