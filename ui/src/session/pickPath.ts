import { host } from '../host';
import { isOnServer } from '../state/signIn';
import type { Session } from './session';

export interface PathQuestion {
  kind: 'folder' | 'file';
  start: string;
  answer: (path: string | null) => void;
}

/** A path on the computer that runs the flow; null if the user cancels. */
export function pickPath(session: Session, kind: PathQuestion['kind'], start?: string): Promise<string | null> {
  // The system's dialog knows nothing of a server's files.
  if (host.window && !isOnServer()) return host.window.pick(kind, start);
  return new Promise((resolve) => {
    function answer(path: string | null) {
      session.pathQuestion.setState({ asked: undefined });
      resolve(path);
    }
    session.pathQuestion.setState({ asked: { kind, start: start ?? '.', answer } });
  });
}
