import { create } from 'zustand';
import { api } from '../api/client';
import { confirm, toast } from '../controls';
import { plural } from '../design/format';
import type { ConnectorFile, Count } from '../generated';

/** The Connectors in the palette, and the group whose wizard is open. */
export const useConnectors = create<{ files: ConnectorFile[]; wizard?: string }>(() => ({ files: [] }));

export const openWizard = (wizard: string | undefined) => useConnectors.setState({ wizard });

export async function loadConnectors() {
  useConnectors.setState({ files: await api.get<ConnectorFile[]>('connectors') });
}

export async function saveAsConnector(group: string) {
  toast(`It is in the palette now, and saved as ${await api.post<string>('connector/save', { group })}`, 'ok');
  await loadConnectors();
}

export async function drain(group: string) {
  toast('Draining…');
  await api.post('connector/drain', { group });
  toast('It is empty, and has stopped.', 'ok');
}

export async function purge(group: string) {
  const message = 'It stops, and all data that is queued, held or parked in it is dropped for good.';
  if (!(await confirm({ title: 'Purge?', message, action: 'Purge', danger: true }))) return;
  toast(`Dropped ${plural((await api.post<Count>('connector/purge', { group })).count, 'FlowFile')}.`);
}
