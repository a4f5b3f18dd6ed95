import { useState } from 'react';
import { api } from '../../api/client';
import { attempt, Button, Dialog, EmptyState, Tabs, toast } from '../../controls';
import { formatBytes } from '../../design/format';
import type { Count, FlowFileView, SaveContentRequest } from '../../generated';
import { host } from '../../host';
import { Attributes } from './Attributes';
import { firstView, type View } from './bytes';
import { VIEWS } from './views';

/** A queued FlowFile, or one as an event recorded it. */
export type Viewed = Pick<FlowFileView, 'attributes' | 'size' | 'content'>;

const TABS: { id: View; label: string }[] = [
  { id: 'text', label: 'Text' },
  { id: 'json', label: 'JSON' },
  { id: 'table', label: 'Table' },
  { id: 'image', label: 'Image' },
  { id: 'hex', label: 'Hex' },
];

export async function saveContent({ attributes, content }: Viewed) {
  const path = await host.pick('save-file', undefined, attributes.filename);
  if (path === null) return;
  const { count } = await api.post<Count>('content/save', { handle: content, path } satisfies SaveContentRequest);
  toast(`Saved ${formatBytes(count)} to ${path}`, 'ok');
}

interface Props {
  flowfile: Viewed;
  /** Its attributes before the event that is shown. */
  before?: Viewed['attributes'] | null;
  onClose: () => void;
}

export function Viewer({ flowfile, before, onClose }: Props) {
  const [view, setView] = useState(firstView(flowfile.attributes));
  const Content = VIEWS[view];
  const actions = (
    <>
      <Button onClick={() => attempt(saveContent(flowfile))}>Save…</Button>
      <Button variant="primary" onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog wide title={flowfile.attributes.filename ?? 'FlowFile'} onClose={onClose} actions={actions}>
      <div className="viewer">
        <div className="column">
          <Tabs label="View as" tabs={TABS} active={view} onChange={setView}>
            <span className="muted small figure">{formatBytes(flowfile.size)}</span>
          </Tabs>
          <div className="column" role="tabpanel" aria-label="Content">
            {flowfile.size > 0 ? (
              <Content key={view} {...flowfile} />
            ) : (
              <EmptyState title="No content">
                This FlowFile has only attributes, as a listed file has until it is fetched.
              </EmptyState>
            )}
          </div>
        </div>
        <div className="column">
          <h3>Attributes</h3>
          <Attributes now={flowfile.attributes} before={before} />
        </div>
      </div>
    </Dialog>
  );
}
