import { api } from '../api/client';
import type { FlowView, KeychainStatus, SecretRequest } from '../generated';
import { showView } from '../state/flow';
import { useQuery } from './query';

/** Null deletes it from the keychain. */
export async function storeSecret(name: string, value: string | null) {
  showView(await api.post<FlowView>('secrets', { name, value } satisfies SecretRequest));
}

/** Undefined until the system has answered. */
export const useKeychain = () => useQuery('keychain', () => api.get<KeychainStatus>('secrets')).data;
