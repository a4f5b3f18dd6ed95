import { getBezierPath, Position, type ConnectionLineComponentProps } from '@xyflow/react';
import { inputPoint, outputPoint } from '../../scene/lookup';
import { useSession } from '../../session/context';
import { currentScene } from '../currentScene';
import { landingAt } from '../editing/wiring';

/** A wire while it is being dragged. It clings to the socket at which it would land. */
export function LooseWire({ fromX, fromY, toX, toY, fromHandle, fromPosition }: ConnectionLineComponentProps) {
  const session = useSession();
  const forward = fromHandle.type === 'source';
  const landing = landingAt(currentScene(session), { x: toX, y: toY }, forward ? 'inputs' : 'outputs');
  const end = landing?.socket ? (forward ? inputPoint : outputPoint)(landing.node, landing.socket) : { x: toX, y: toY };
  const [path] = getBezierPath({
    sourceX: fromX,
    sourceY: fromY,
    sourcePosition: fromPosition,
    targetX: end.x,
    targetY: end.y,
    targetPosition: forward ? Position.Left : Position.Right,
  });
  const { x, y, width, height } = landing?.node ?? {};
  return (
    <g className="loose-wire">
      {landing && <rect x={x} y={y} width={width} height={height} rx={10} />}
      <path d={path} className="wire" data-look="selected" />
      <circle cx={end.x} cy={end.y} r={4.5} />
    </g>
  );
}
