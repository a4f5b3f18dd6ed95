import type { Edit } from '../../generated';
import { edit, type EditOptions } from '../../session/edit';
import { select } from '../../session/selection';
import { currentScene } from '../currentScene';
import { boundsOf, type Point } from '../../scene/geometry';
import { keepInView } from '../view/camera';

export const toPosition = ({ x, y }: Point): [number, number] => [Math.round(x), Math.round(y)];

export function moveEdit(positions: Iterable<readonly [string, Point]>): Edit {
  return { op: 'move', positions: Object.fromEntries([...positions].map(([id, point]) => [id, toPosition(point)])) };
}

/** An edit of the drawing. It first writes down the automatic positions, so that the rest stays as it is seen. */
export function draw(label: string, edits: Edit | Edit[], options?: EditOptions) {
  const unplaced = [...currentScene().nodes].filter(([, node]) => !node.placed);
  return edit([unplaced.length > 0 ? moveEdit(unplaced) : [], edits].flat(), { label, ...options });
}

/** Selects those of the nodes that are on the level shown, and brings them into view. */
export function selectNew(ids: string[] = []) {
  const nodes = ids.flatMap((id) => currentScene().nodes.get(id) ?? []);
  if (nodes.length === 0) return;
  select(nodes.map(({ item }) => item));
  keepInView(boundsOf(nodes));
}
