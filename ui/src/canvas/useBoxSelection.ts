import { useReactFlowStoreApi } from '@xyflow/react';
import { useEffect } from 'react';
import { overlaps } from '../scene/geometry';
import { useSession } from '../session/context';
import { select } from '../session/selection';
import { currentScene } from './currentScene';
import { viewport } from './view/camera';

/** React Flow draws the box. What it touches is looked up in the scene, which also has the painted nodes. */
export function useBoxSelection() {
  const session = useSession();
  const { selectionStore } = useReactFlowStoreApi();
  useEffect(
    () =>
      selectionStore.subscribe(({ userSelectionRect: drawn }) => {
        // A click with Shift held starts a box as well, and must not replace the selection.
        if (!drawn || drawn.width + drawn.height < 6) return;
        const { x, y, zoom } = viewport(session);
        const box = {
          x: (drawn.x - x) / zoom,
          y: (drawn.y - y) / zoom,
          width: drawn.width / zoom,
          height: drawn.height / zoom,
        };
        select(
          session,
          [...currentScene(session).nodes.values()].filter((node) => overlaps(node, box)).map(({ item }) => item),
        );
      }),
    [session, selectionStore],
  );
}
