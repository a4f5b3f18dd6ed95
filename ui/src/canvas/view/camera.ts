/** What the canvas looks at, for code outside React such as commands. */

import { getViewportForBounds, type useReactFlowStoreApi, type Viewport } from '@xyflow/react';
import { bottom, boundsOf, centre, contains, grown, right, type Box, type Point } from '../../scene/geometry';
import { endsOf } from '../../scene/lookup';
import { BADGE_ROOM } from '../../scene/route';
import type { Scene } from '../../scene/scene';

export const ZOOM = { min: 0.02, max: 2, readable: 0.6 };
/** Beside a node, for a wire that turns back. */
const LOOP_ROOM = 44;

type Stores = ReturnType<typeof useReactFlowStoreApi>;
let stores: Stores | undefined;
let pointer: Point | undefined;

export function attachCamera(attached: Stores | undefined) {
  stores = attached;
}

export function viewport() {
  const { transform: [x, y, zoom] = [0, 0, 1], width = 0, height = 0 } = stores?.viewportStore.getState() ?? {};
  return { x, y, zoom, width, height };
}

export function setViewport(wanted: Viewport) {
  // Whole pixels keep text and borders sharp.
  void stores?.optionsStore
    .getState()
    .panZoom?.setViewport({ x: Math.round(wanted.x), y: Math.round(wanted.y), zoom: wanted.zoom });
}

/** The part of the flow that is in view. */
export function viewBox(): Box {
  const { x, y, zoom, width, height } = viewport();
  return { x: -x / zoom, y: -y / zoom, width: width / zoom, height: height / zoom };
}

const frame = () => stores?.optionsStore.getState().domNode?.getBoundingClientRect() ?? new DOMRect();

export const isOverCanvas = (inWindow: Point) => contains(frame(), inWindow);

export function toFlow(inWindow: Point): Point {
  const [{ x, y, zoom }, corner] = [viewport(), frame()];
  return { x: (inWindow.x - corner.x - x) / zoom, y: (inWindow.y - corner.y - y) / zoom };
}

export function toWindow(inFlow: Point): Point {
  const [{ x, y, zoom }, corner] = [viewport(), frame()];
  return { x: inFlow.x * zoom + x + corner.x, y: inFlow.y * zoom + y + corner.y };
}

export const pointOf = (event: { clientX: number; clientY: number }): Point => ({ x: event.clientX, y: event.clientY });

export function trackPointer(inWindow: Point | undefined) {
  pointer = inWindow;
}

/** Where new things go: under the pointer, or in the middle if the pointer is elsewhere. */
export const cursor = () => (pointer ? toFlow(pointer) : centre(viewBox()));

export function centreOn(point: Point, zoom = viewport().zoom) {
  const { width, height } = viewport();
  setViewport({ x: width / 2 - point.x * zoom, y: height / 2 - point.y * zoom, zoom });
}

export function zoomTo(zoom: number) {
  centreOn(centre(viewBox()), Math.min(ZOOM.max, Math.max(ZOOM.min, zoom)));
}

export function fit(scene: Scene) {
  if (scene.nodes.size === 0) {
    setViewport({ x: 0, y: 0, zoom: 1 });
    return;
  }
  const { width, height } = viewport();
  const loops = [...scene.wires.values()].map((wire) => endsOf(scene, wire)).some(([from, to]) => to.x < right(from));
  const bounds = grown(boundsOf([...scene.nodes.values()]), loops ? LOOP_ROOM : 0, BADGE_ROOM + 2);
  setViewport(getViewportForBounds(bounds, width, height, ZOOM.min, 1, '24px'));
}

/** Pans no further than it takes to show the box. */
export function keepInView(box: Box) {
  const [view, wanted] = [viewBox(), grown(box, 24, 40)];
  if (contains(view, box)) return;
  const x = Math.min(wanted.x, Math.max(view.x, right(wanted) - view.width));
  const y = Math.min(wanted.y, Math.max(view.y, bottom(wanted) - view.height));
  centreOn(centre({ ...view, x, y }));
}

export function focusCanvas() {
  document.querySelector<HTMLElement>('.canvas')?.focus({ preventScroll: true, focusVisible: false });
}
