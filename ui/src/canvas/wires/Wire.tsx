import { EdgeLabelRenderer, type EdgeProps } from '@xyflow/react';
import { memo } from 'react';
import { Meter } from '../../controls';
import { formatBytes, formatCount } from '../../design/format';
import { nameOf } from '../../flow/items';
import { useGesture, useSession } from '../../session/context';
import { flowView } from '../../session/flow';
import { useConnectionLive } from '../../session/live';
import { useMark } from '../../session/marks';
import { currentScene } from '../currentScene';
import { elementId, useIsSelected } from '../nodes/identity';
import type { CanvasEdge } from '../view/elements';

type Drawn = NonNullable<CanvasEdge['data']>;

/** Being in a portal, the label still passes its clicks up to the wire. */
function DrawnWire({ wire, path, label }: Drawn) {
  const session = useSession();
  const item = { table: 'connections', id: wire.id } as const;
  const { queued = { flowfiles: 0, bytes: 0 }, fill_percent = 0, by_reference = 0 } = useConnectionLive(wire.id) ?? {};
  const selected = useIsSelected(item);
  const splicing = useGesture((gesture) => gesture.spliceInto === wire.id);
  const mark = useMark('connections', wire.id);
  const full = fill_percent >= 100;
  const invalid = wire.problems.length > 0;
  const look = selected || splicing ? 'selected' : full || invalid ? 'warning' : 'plain';
  const count = formatCount(queued.flowfiles);
  const load = `${count} queued, ${formatBytes(queued.bytes)}, ${fill_percent}% full${full ? ': back pressure' : ''}`;
  const said = [nameOf(flowView(session).flow, item), wire.label, load, ...wire.problems];
  const shape = currentScene(session).nodes.get(wire.source)?.shape;
  // A funnel or a port has one output, whose name says nothing.
  const named = shape !== 'funnel' && shape !== 'port';

  return (
    <>
      <path
        d={path}
        className="wire"
        data-look={look}
        data-mark={mark}
        data-failure={wire.outputs.every((output) => output.isFailure)}
      />
      <path d={path} className="wire-grip" />
      <EdgeLabelRenderer>
        <div
          id={elementId(item)}
          className="wire-label nopan"
          role="group"
          aria-label={`Connection ${said.join(', ')}`}
          title={said.join('\n')}
          data-wire={wire.id}
          data-look={look}
          data-queued={queued.flowfiles}
          style={{ left: Math.round(label.x), top: Math.round(label.y) }}
        >
          {(named || invalid) && <span className="truncate">{invalid ? `! ${wire.label}` : wire.label}</span>}
          {queued.flowfiles > 0 && (
            <>
              <span className="figure">
                <b>{count}</b> · {formatBytes(queued.bytes)}
                {by_reference > 0 && ' by reference'}
              </span>
              <Meter percent={fill_percent} label="Fill" tone={fill_percent >= 80 ? 'warning' : 'info'} />
            </>
          )}
        </div>
      </EdgeLabelRenderer>
    </>
  );
}

export const Wire = memo(function Wire({ data }: EdgeProps<CanvasEdge>) {
  return data ? <DrawnWire {...data} /> : null;
});
