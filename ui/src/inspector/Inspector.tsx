import '../forms/forms.css';
import './inspector.css';
import type { Item } from '../flow/items';
import { useFlowState, useSelection } from '../session/context';
import { ConnectionInspector } from './ConnectionInspector';
import { FlowInspector, GroupInspector, NoteInspector, SeveralInspector } from './overviews';
import { ProcessorInspector } from './ProcessorInspector';
import { ServiceInspector } from './ServiceInspector';

const INSPECTORS = {
  processors: ProcessorInspector,
  connections: ConnectionInspector,
  services: ServiceInspector,
  groups: GroupInspector,
  notes: NoteInspector,
};

/** Shows what is selected; with nothing selected, the open group or the flow. */
export function Inspector() {
  const items = useSelection((selection) => selection.items);
  const group = useFlowState((state) => state.group);

  const item: Item | undefined = items[0] ?? (group === undefined ? undefined : { table: 'groups', id: group });
  const One = item && INSPECTORS[item.table];
  // The key keeps one item's drafts and scroll position from passing to the next.
  return (
    <div className="inspector" key={JSON.stringify(item)}>
      {items.length > 1 ? <SeveralInspector items={items} /> : One ? <One id={item.id} /> : <FlowInspector />}
    </div>
  );
}
