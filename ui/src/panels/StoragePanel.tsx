import { FolderPlus, X } from 'lucide-react';
import { attempt, Button, IconButton, Meter, Notice } from '../controls';
import { formatBytes } from '../design/format';
import { Field } from '../forms/Field';
import { Loaded } from '../forms/Loaded';
import { Prose } from '../forms/Prose';
import { useQuery } from '../forms/query';
import { Setting, type SettingProps } from '../forms/Setting';
import { saveSetting, toggled } from '../forms/settings';
import type { StorageSettings, StorageStatus } from '../generated';
import { useSession } from '../session/context';
import { useFlow } from '../session/flow';
import { useTotals } from '../session/live';
import { pickPath } from '../session/pickPath';

/** One word for the tab, if something needs the user. */
export const storageTrouble = ({ failed, paused, damage }: StorageStatus) =>
  failed ? 'Failed' : paused ? 'Paused' : damage.length > 0 ? 'Damage' : undefined;

const size = { type: 'size' } as const;
const SETTINGS: [keyof StorageSettings, Omit<SettingProps, 'path'>][] = [
  ['content_history', { label: 'Finished content kept', kind: size, required: true, help: 'For viewing and replay.' }],
  ['provenance_size', { label: 'Provenance kept', kind: size, required: true, help: 'The oldest events go first.' }],
  ['provenance_age', { label: 'Provenance kept for', kind: { type: 'duration' }, required: true }],
  [
    'min_free',
    {
      label: 'Leave free on the disk',
      kind: size,
      required: true,
      help: 'Below it, history goes, then sources pause.',
    },
  ],
  ['max_size', { label: 'Use at most', kind: size, hint: 'No limit', help: 'Above it, likewise.' }],
];

export function StoragePanel() {
  const session = useSession();
  const status = useQuery('storage', () => session.api.getStorage(), { pulse: useTotals(), restMillis: 1000 });
  return (
    <div className="split storage">
      <div className="scroll stack">
        <Loaded query={status} what="disk use">
          {(now) => <DiskUse {...now} />}
        </Loaded>
      </div>
      <div className="scroll storage-settings">
        {SETTINGS.map(([key, setting]) => (
          <Setting key={key} path={['storage', key]} {...setting} />
        ))}
        <ContentFolders />
      </div>
    </div>
  );
}

function DiskUse(status: StorageStatus) {
  const parts = [
    ['Queues and state', status.flowfile_bytes],
    ['Queued content', status.content_bytes],
    ['Finished content', status.content_history_bytes],
    ['Provenance', status.provenance_bytes],
  ] as const;
  const total = parts.reduce((sum, [, bytes]) => sum + bytes, 0);
  const notices = [
    ['danger', status.failed],
    ['warning', status.paused],
    ...status.damage.map((damage) => ['danger', damage] as const),
  ] as const;
  return (
    <>
      {notices.map(
        ([tone, message], index) =>
          message && (
            <Notice key={index} tone={tone}>
              <Prose>{message}</Prose>
            </Notice>
          ),
      )}
      <p className="figure">
        <span className="headline">{formatBytes(total)}</span>{' '}
        <span className="muted">used · {formatBytes(status.free_bytes)} free on the disk</span>
      </p>
      <dl className="disk-use">
        {parts.map(([name, bytes]) => (
          <div key={name}>
            <dt>{name}</dt>
            <dd>
              <Meter percent={total && (100 * bytes) / total} label={`Share of ${name}`} />
            </dd>
            <dd className="number">{formatBytes(bytes)}</dd>
          </div>
        ))}
      </dl>
    </>
  );
}

function ContentFolders() {
  const session = useSession();
  const folders = useFlow((view) => view.flow.storage.content_folders);
  const path = ['storage', 'content_folders'];

  async function add() {
    const folder = await pickPath(session, 'folder');
    if (folder && !folders.includes(folder)) await saveSetting(session, path, [...folders, folder]);
  }

  return (
    <Field label="More folders for content" path={path} help="Perhaps on other disks.">
      {(control) => (
        <div>
          {folders.map((folder) => (
            <p key={folder} className="row">
              <code className="grow truncate" title={folder}>
                {folder}
              </code>
              <IconButton
                small
                variant="quiet"
                icon={X}
                label={`Stop using ${folder}`}
                onClick={() => attempt(saveSetting(session, path, toggled(folders, folder, false)))}
              />
            </p>
          ))}
          <Button
            id={control.id}
            aria-describedby={control['aria-describedby']}
            icon={FolderPlus}
            onClick={() => attempt(add())}
          >
            Add a folder
          </Button>
        </div>
      )}
    </Field>
  );
}
