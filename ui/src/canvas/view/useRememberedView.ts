import { useReactFlowStoreApi, useViewportStore, type Viewport } from '@xyflow/react';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { attempt } from '../../controls';
import { groupPath } from '../../flow/items';
import { centre, contains, overlaps } from '../../scene/geometry';
import { routeOf } from '../../scene/lookup';
import { useFlowState, useRevealed, useSession } from '../../session/context';
import { flowView, openGroup } from '../../session/flow';
import type { Session } from '../../session/session';
import { currentScene } from '../currentScene';
import { centreOn, fit, setViewport, viewBox, viewport, ZOOM } from './camera';
import { keepView, keptView } from './keptView';

function showRevealed(session: Session) {
  const { item } = session.revealed.getState();
  if (!item) return;
  session.revealed.setState({ item: undefined });
  const scene = currentScene(session);
  const wire = item.table === 'connections' && scene.wires.get(item.id);
  const box = wire ? { ...routeOf(scene, wire).label, width: 0, height: 0 } : scene.nodes.get(item.id);
  const { zoom } = viewport(session);
  if (box && zoom < ZOOM.readable) centreOn(session, centre(box), 1);
  else if (box && !contains(viewBox(session), box)) centreOn(session, centre(box));
}

/** Falls back on showing everything, also if what was looked at has since moved away. */
function showFrom(session: Session, remembered: Viewport | undefined) {
  const nodes = [...currentScene(session).nodes.values()];
  if (remembered) setViewport(session, remembered);
  const view = viewBox(session);
  if (!remembered || !nodes.some((node) => overlaps(node, view))) fit(session, currentScene(session));
}

/** Shows each group as it was left, and the flow as it was closed. True once the first view is set. */
export function useRememberedView(): boolean {
  const session = useSession();
  const { viewportStore } = useReactFlowStoreApi();
  const group = useFlowState((state) => state.group);
  const revealed = useRevealed((state) => state.item);
  const measured = useViewportStore((state) => state.width > 0);
  const byGroup = useRef(new Map<string | undefined, Viewport>());
  const [loaded, setLoaded] = useState(false);
  const ready = loaded && measured;

  useEffect(() => {
    async function load() {
      const saved = await keptView(session);
      if (!saved) return;
      byGroup.current.set(saved.group ?? undefined, saved);
      openGroup(session, groupPath(flowView(session).flow, saved.group ?? undefined).at(-1));
    }
    attempt(load().finally(() => setLoaded(true)));
  }, [session]);

  useLayoutEffect(() => {
    if (!ready) return;
    let timer: number | undefined;
    function remember() {
      const [x, y, zoom] = viewportStore.getState().transform;
      byGroup.current.set(group, { x, y, zoom });
      clearTimeout(timer);
      timer = keepView(session, { group: group ?? null, x, y, zoom });
    }
    const stopFollowing = viewportStore.subscribe(({ transform }, before) => {
      if (transform !== before.transform) remember();
    });
    showFrom(session, byGroup.current.get(group));
    // Another group may be opened with no move of the camera.
    remember();
    return () => {
      stopFollowing();
      clearTimeout(timer);
    };
  }, [session, ready, group, viewportStore]);

  useLayoutEffect(() => {
    if (ready) showRevealed(session);
  }, [session, ready, revealed]);

  return ready;
}
