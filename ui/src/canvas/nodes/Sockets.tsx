import { Handle, Position } from '@xyflow/react';
import { memo, type MouseEvent } from 'react';
import { attempt } from '../../controls';
import type { SceneNode, Socket } from '../../scene/scene';
import { useSession } from '../../session/context';
import { offerForSocket } from '../editing/wiring';
import { pointOf } from '../view/camera';

const FATES = {
  wired: '',
  refused: 'Drag to connect it, or click to end it here.',
  parks: 'With no wire, its FlowFiles are parked here.',
  ends: 'With no wire, its FlowFiles end here.',
  terminated: 'Its FlowFiles end here.',
};

export const Sockets = memo(function Sockets({ node }: { node: SceneNode }) {
  const session = useSession();
  function offer(event: MouseEvent, socket: Socket) {
    event.stopPropagation();
    attempt(offerForSocket(session, node, socket, pointOf(event)));
  }

  const isCard = node.shape === 'processor' || node.shape === 'group';
  return (
    <>
      {node.inputs.map((socket) => (
        <Handle
          key={socket.id}
          id={socket.id}
          type="target"
          position={Position.Left}
          className="socket"
          style={{ top: socket.y }}
        >
          {node.shape === 'group' && <span>{socket.label}</span>}
        </Handle>
      ))}
      {node.outputs.map((socket) => (
        <Handle
          key={socket.id}
          id={socket.id}
          type="source"
          position={Position.Right}
          className="socket"
          style={{ top: socket.y }}
          data-fate={socket.fate}
          title={[`${socket.label}.`, socket.help, FATES[socket.fate]].join(' ').trim()}
          onClick={(event) => offer(event, socket)}
        >
          {isCard && socket.fate !== 'wired' && <span>{socket.label}</span>}
        </Handle>
      ))}
    </>
  );
});
