import { useReactFlowStoreApi } from '@xyflow/react';
import { useEffect, useState } from 'react';
import { contains, grown, type Box } from '../../scene/geometry';
import { useSession } from '../../session/context';
import { viewBox, viewport } from './camera';

export interface Area extends Box {
  zoom: number;
}

/** In pixels of the screen. */
const MARGIN = 160;

/** The part of the flow to draw: the view with a margin. It changes only when the view leaves it or zooms. */
export function useArea(ready: boolean): Area | undefined {
  const session = useSession();
  const { viewportStore } = useReactFlowStoreApi();
  const [area, setArea] = useState<Area>();

  useEffect(() => {
    if (!ready) return;
    let drawn: Area | undefined;
    function follow() {
      const view = viewBox(session);
      const { zoom } = viewport(session);
      if (drawn?.zoom === zoom && contains(drawn, view)) return;
      drawn = { ...grown(view, MARGIN / zoom), zoom };
      setArea(drawn);
    }
    follow();
    return viewportStore.subscribe(follow);
  }, [session, ready, viewportStore]);

  return area;
}
