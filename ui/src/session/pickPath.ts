import { create } from 'zustand';
import { host } from '../host';
import { isOnServer } from '../state/signIn';

export interface PathQuestion {
  kind: 'folder' | 'file';
  start: string;
  answer: (path: string | null) => void;
}

export const usePathQuestion = create<{ asked?: PathQuestion }>(() => ({}));

/** A path on the computer that runs the flow; null if the user cancels. */
export function pickPath(kind: PathQuestion['kind'], start?: string): Promise<string | null> {
  // The system's dialog knows nothing of a server's files.
  if (host.window && !isOnServer()) return host.window.pick(kind, start);
  return new Promise((resolve) => {
    function answer(path: string | null) {
      usePathQuestion.setState({ asked: undefined });
      resolve(path);
    }
    usePathQuestion.setState({ asked: { kind, start: start ?? '.', answer } });
  });
}
