import { create } from 'zustand';
import { api } from '../api/client';
import { toast } from '../controls';
import { plural } from '../design/format';
import type { ConnectorFile } from '../generated';
import { confirmSelection } from '../session/queueActions';
import { editsSaved } from '../session/edit';

/** The Connectors in the palette, and the group whose wizard is open. */
export const useConnectors = create<{ files: ConnectorFile[]; wizard?: string }>(() => ({ files: [] }));

export const openWizard = (wizard: string | undefined) => useConnectors.setState({ wizard });

export async function loadConnectors() {
  useConnectors.setState({ files: await api.getConnectors() });
}

export async function saveAsConnector(group: string) {
  toast(`It is in the palette now, and saved as ${await api.postConnectorSave({ group, values: {} })}`, 'ok');
  await loadConnectors();
}

export async function drain(group: string) {
  await editsSaved();
  toast('Draining…');
  await api.postConnectorDrain({ group, values: {} });
  toast('It is empty, and has stopped.', 'ok');
}

export async function purge(group: string) {
  const describe = (load: string) => `It stops, and what is queued, held or parked in it is dropped for good: ${load}.`;
  const selection = await confirmSelection({ group }, { title: 'Purge?', describe, action: 'Purge', danger: true });
  if (!selection) return;
  const { count } = await api.postConnectorPurge({ group, selection });
  toast(`Dropped ${plural(count, 'FlowFile')}.`);
}
