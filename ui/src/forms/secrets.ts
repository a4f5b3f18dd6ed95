import { useSession } from '../session/context';
import { showView } from '../session/flow';
import type { Session } from '../session/session';
import { useQuery } from './query';

/** Null deletes it from the keychain. */
export async function storeSecret(session: Session, name: string, value: string | null) {
  showView(session, await session.api.postSecrets({ name, value }));
}

/** Undefined until the system has answered. */
export const useKeychain = () => {
  const session = useSession();
  return useQuery('keychain', () => session.api.getSecrets()).data;
};
