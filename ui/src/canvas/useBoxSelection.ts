import { useReactFlowStoreApi } from '@xyflow/react';
import { useEffect } from 'react';
import { select } from '../session/selection';
import { currentScene } from './currentScene';
import { overlaps } from '../scene/geometry';
import { viewport } from './view/camera';

/** React Flow draws the box. What it touches is looked up in the scene, which also has the painted nodes. */
export function useBoxSelection() {
  const { selectionStore } = useReactFlowStoreApi();
  useEffect(
    () =>
      selectionStore.subscribe(({ userSelectionRect: drawn }) => {
        // A click with Shift held starts a box as well, and must not replace the selection.
        if (!drawn || drawn.width + drawn.height < 6) return;
        const { x, y, zoom } = viewport();
        const box = {
          x: (drawn.x - x) / zoom,
          y: (drawn.y - y) / zoom,
          width: drawn.width / zoom,
          height: drawn.height / zoom,
        };
        select([...currentScene().nodes.values()].filter((node) => overlaps(node, box)).map(({ item }) => item));
      }),
    [selectionStore],
  );
}
