import { useViewportStore } from '@xyflow/react';
import { useEffect, useMemo, useRef, type PointerEvent } from 'react';
import { followPointer, toneOfKind } from '../../controls';
import { themeColours, useTheme } from '../../design/theme';
import { boundsOf, centre, contains, grown, type Box } from '../../scene/geometry';
import type { Scene } from '../../scene/scene';
import { useSession } from '../../session/context';
import { centreOn, viewBox } from './camera';
import { contextFor } from './paint';
import type { Area } from './useArea';

const SIZE = { width: 150, height: 90 };

function areaAround(bounds: Box): Area {
  const padded = grown(bounds, 100);
  const zoom = Math.min(SIZE.width / padded.width, SIZE.height / padded.height);
  return { ...grown({ ...centre(bounds), width: 0, height: 0 }, SIZE.width / zoom / 2, SIZE.height / zoom / 2), zoom };
}

function ViewFrame({ area }: { area: Area }) {
  const session = useSession();
  useViewportStore();
  const { x, y, width, height } = viewBox(session);
  const transform = `translate(${(x - area.x) * area.zoom}px, ${(y - area.y) * area.zoom}px)`;
  return <div style={{ transform, width: width * area.zoom, height: height * area.zoom }} />;
}

function Chart({ scene, bounds }: { scene: Scene; bounds: Box }) {
  const session = useSession();
  const canvas = useRef<HTMLCanvasElement>(null);
  const area = useMemo(() => areaAround(bounds), [bounds]);
  const theme = useTheme((state) => state.shown);

  useEffect(() => {
    const context = contextFor(canvas.current, area);
    if (!context) return;
    const colour = themeColours();
    for (const { x, y, width, height, kind } of scene.nodes.values()) {
      const tone = toneOfKind(kind);
      context.fillStyle = colour(kind === 'note' ? 'note-border' : tone === 'neutral' ? 'line' : tone);
      context.fillRect(x, y, width, height);
    }
  }, [scene, area, theme]);

  function onPointerDown(down: PointerEvent) {
    const corner = down.currentTarget.getBoundingClientRect();
    const move = ({ clientX, clientY }: { clientX: number; clientY: number }) =>
      centreOn(session, { x: area.x + (clientX - corner.x) / area.zoom, y: area.y + (clientY - corner.y) / area.zoom });
    move(down);
    followPointer(down, { move });
  }

  return (
    <div className="minimap" role="img" aria-label="Minimap" style={SIZE} onPointerDown={onPointerDown}>
      <canvas ref={canvas} style={SIZE} />
      <ViewFrame area={area} />
    </div>
  );
}

/** Shown while part of the flow is out of view. React Flow's own knows only the nodes that are mounted. */
export function Minimap({ scene }: { scene: Scene }) {
  const session = useSession();
  const bounds = useMemo(() => boundsOf([...scene.nodes.values()]), [scene]);
  const allInView = useViewportStore(() => contains(viewBox(session), bounds));
  return scene.nodes.size === 0 || allInView ? null : <Chart scene={scene} bounds={bounds} />;
}
