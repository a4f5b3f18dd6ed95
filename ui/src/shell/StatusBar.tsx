import { Hourglass, PanelBottom, PanelLeft, PanelRight } from 'lucide-react';
import { memo, type ReactNode } from 'react';
import { describeStates } from '../canvas/nodes/status';
import { CommandButton } from '../commands/CommandButton';
import type { Tone } from '../controls';
import { describeBacklogTotal } from '../design/backlog';
import { formatBytes, formatCount } from '../design/format';
import type { Rollup, StorageStatus } from '../generated';
import { useLive } from '../state/live';
import { openPanel, type PanelTab } from '../state/preferences';
import { reveal } from '../state/reveal';

function Figure({ opens, tone, children }: { opens: PanelTab; tone?: Tone; children: ReactNode }) {
  return (
    <button
      type="button"
      className="truncate"
      data-tone={tone}
      title={`Open the ${opens} panel`}
      onClick={() => openPanel(opens)}
    >
      {children}
    </button>
  );
}

function Totals({ flow }: { flow: Rollup }) {
  const backlog = flow.backlog && describeBacklogTotal(flow.backlog);
  const atLeast = useLive((live) => (live.missing ? '≥ ' : ''));
  return (
    <>
      <Figure opens="problems">{describeStates(flow) || 'No components'}</Figure>
      <Figure opens="queue">
        Queued {atLeast}
        {formatCount(flow.queued.flowfiles)} · {formatBytes(flow.queued.bytes)}
      </Figure>
      {flow.parked.flowfiles > 0 && (
        <Figure opens="queue" tone="danger">
          Parked {formatCount(flow.parked.flowfiles)}
        </Figure>
      )}
      {backlog && <Figure opens="backlog">{backlog.tone === 'info' ? `Backlog ${backlog.text}` : backlog.text}</Figure>}
    </>
  );
}

function Disk({ storage }: { storage: StorageStatus }) {
  const used =
    storage.flowfile_bytes + storage.content_bytes + storage.content_history_bytes + storage.provenance_bytes;
  const damaged = storage.damage.length > 0;
  return (
    <Figure opens="storage" tone={damaged ? 'danger' : undefined}>
      {damaged && 'Damage found · '}Disk {formatBytes(used)} · {formatBytes(storage.free_bytes)} free
    </Figure>
  );
}

const PanelToggles = memo(function PanelToggles() {
  return (
    <div className="panel-toggles">
      <CommandButton id="view.palette" variant="quiet" small icon={PanelLeft} />
      <CommandButton id="view.panel" variant="quiet" small icon={PanelBottom} />
      <CommandButton id="view.inspector" variant="quiet" small icon={PanelRight} />
    </div>
  );
});

export function StatusBar() {
  const { flow, storage, bottleneck } = useLive();
  return (
    <footer className="shell-status">
      {flow && <Totals flow={flow} />}
      <div className="grow row" role="status">
        {bottleneck && (
          <button
            type="button"
            className="badge bottleneck"
            data-tone="warning"
            title={bottleneck.message}
            onClick={() => reveal({ table: 'processors', id: bottleneck.processor })}
          >
            <Hourglass aria-hidden />
            <span className="truncate">{bottleneck.message}</span>
          </button>
        )}
      </div>
      {storage && <Disk storage={storage} />}
      <PanelToggles />
    </footer>
  );
}
