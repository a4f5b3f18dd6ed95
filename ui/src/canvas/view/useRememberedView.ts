import { useReactFlowStoreApi, useViewportStore, type Viewport } from '@xyflow/react';
import { useEffect, useLayoutEffect, useRef, useState } from 'react';
import { attempt } from '../../controls';
import { groupPath, flowView, openGroup, useFlowState } from '../../session/flow';
import { useRevealed } from '../../session/reveal';
import { currentScene } from '../currentScene';
import { centre, contains, overlaps } from '../../scene/geometry';
import { routeOf } from '../../scene/lookup';
import { centreOn, fit, setViewport, viewBox, viewport, ZOOM } from './camera';
import { keepView, keptView } from './keptView';

function showRevealed() {
  const { item } = useRevealed.getState();
  if (!item) return;
  useRevealed.setState({ item: undefined });
  const scene = currentScene();
  const wire = item.table === 'connections' && scene.wires.get(item.id);
  const box = wire ? { ...routeOf(scene, wire).label, width: 0, height: 0 } : scene.nodes.get(item.id);
  const { zoom } = viewport();
  if (box && zoom < ZOOM.readable) centreOn(centre(box), 1);
  else if (box && !contains(viewBox(), box)) centreOn(centre(box));
}

/** Falls back on showing everything, also if what was looked at has since moved away. */
function showFrom(remembered: Viewport | undefined) {
  const nodes = [...currentScene().nodes.values()];
  if (remembered) setViewport(remembered);
  const view = viewBox();
  if (!remembered || !nodes.some((node) => overlaps(node, view))) fit(currentScene());
}

/** Shows each group as it was left, and the flow as it was closed. True once the first view is set. */
export function useRememberedView(): boolean {
  const { viewportStore } = useReactFlowStoreApi();
  const group = useFlowState((state) => state.group);
  const revealed = useRevealed((state) => state.item);
  const measured = useViewportStore((state) => state.width > 0);
  const byGroup = useRef(new Map<string | undefined, Viewport>());
  const [loaded, setLoaded] = useState(false);
  const ready = loaded && measured;

  useEffect(() => {
    async function load() {
      const saved = await keptView();
      if (!saved) return;
      byGroup.current.set(saved.group ?? undefined, saved);
      openGroup(groupPath(flowView().flow, saved.group ?? undefined).at(-1));
    }
    attempt(load().finally(() => setLoaded(true)));
  }, []);

  useLayoutEffect(() => {
    if (!ready) return;
    let timer: number | undefined;
    function remember() {
      const [x, y, zoom] = viewportStore.getState().transform;
      byGroup.current.set(group, { x, y, zoom });
      clearTimeout(timer);
      timer = keepView({ group: group ?? null, x, y, zoom });
    }
    const stopFollowing = viewportStore.subscribe(({ transform }, before) => {
      if (transform !== before.transform) remember();
    });
    showFrom(byGroup.current.get(group));
    // Another group may be opened with no move of the camera.
    remember();
    return () => {
      stopFollowing();
      clearTimeout(timer);
    };
  }, [ready, group, viewportStore]);

  useLayoutEffect(() => {
    if (ready) showRevealed();
  }, [ready, revealed]);

  return ready;
}
