import { useState } from 'react';
import { attempt, Button, Dialog, EmptyState, Notice, Tabs } from '../../controls';
import { formatBytes } from '../../design/format';
import { Loaded } from '../../forms/Loaded';
import { useQuery } from '../../forms/query';
import type { ContentDiffQuery, FlowFileView } from '../../generated';
import { useSession } from '../../session/context';
import type { Session } from '../../session/session';
import { Attributes } from './Attributes';
import { firstView, type View } from './bytes';
import { Diff } from './Diff';
import { VIEWS } from './views';

/** A queued FlowFile, or one as an event recorded it. */
export type Viewed = Pick<FlowFileView, 'attributes' | 'size' | 'content' | 'reference'>;

const TABS: { id: View; label: string }[] = [
  { id: 'text', label: 'Text' },
  { id: 'json', label: 'JSON' },
  { id: 'table', label: 'Table' },
  { id: 'image', label: 'Image' },
  { id: 'hex', label: 'Hex' },
];

export function saveContent(session: Session, { attributes, content }: Viewed) {
  return session.api
    .getContentDownload({ flowfile: attributes.uuid ?? '', handle: content })
    .saveAs(attributes.filename ?? 'content');
}

interface Props {
  flowfile: Viewed;
  /** Its attributes before the event that is shown. */
  before?: Viewed['attributes'] | null;
  /** The handle of its content before that event, if the step changed it. */
  contentBefore?: string;
  onClose: () => void;
}

export function Viewer({ flowfile, before, contentBefore, onClose }: Props) {
  const session = useSession();
  const [view, setView] = useState<View | 'diff'>(firstView(flowfile.attributes));
  const Content = view === 'diff' ? undefined : VIEWS[view];
  const tabs = contentBefore ? [...TABS, { id: 'diff' as const, label: 'Changes' }] : TABS;
  const actions = (
    <>
      <Button onClick={() => attempt(saveContent(session, flowfile))}>Save…</Button>
      <Button variant="primary" onClick={onClose}>
        Close
      </Button>
    </>
  );
  return (
    <Dialog wide title={flowfile.attributes.filename ?? 'FlowFile'} onClose={onClose} actions={actions}>
      <div className="viewer">
        <div className="column">
          <Tabs label="View as" tabs={tabs} active={view} onChange={setView}>
            <span className="muted small figure">{formatBytes(flowfile.size)}</span>
          </Tabs>
          <div className="column" role="tabpanel" aria-label="Content">
            {!Content ? (
              <Changes before={contentBefore ?? ''} after={flowfile.content} />
            ) : flowfile.size > 0 ? (
              <Content key={view} {...flowfile} />
            ) : (
              <EmptyState title="No content">
                This FlowFile has only attributes, as a listed file has until it is fetched.
              </EmptyState>
            )}
          </div>
        </div>
        <div className="column">
          {flowfile.reference && <Notice tone="info">The content is still at {flowfile.reference}</Notice>}
          <h3>Attributes</h3>
          <Attributes now={flowfile.attributes} before={before} />
          <p className="muted small">Secrets are masked here. Save… writes the real content.</p>
        </div>
      </div>
    </Dialog>
  );
}

function Changes(handles: ContentDiffQuery) {
  const session = useSession();
  return (
    <Loaded query={useQuery(handles, () => session.api.getContentDiff(handles))} what="the changes">
      {(text) => <Diff text={text || 'The bytes are the same.'} />}
    </Loaded>
  );
}
