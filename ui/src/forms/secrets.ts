import { api } from '../api/client';
import { showView } from '../session/flow';
import { useQuery } from './query';

/** Null deletes it from the keychain. */
export async function storeSecret(name: string, value: string | null) {
  showView(await api.postSecrets({ name, value }));
}

/** Undefined until the system has answered. */
export const useKeychain = () => useQuery('keychain', () => api.getSecrets()).data;
