/** What commands act on. */

import { selectedNodes } from '../canvas/currentScene';
import { selection } from '../session/selection';

export const hasNodes = () => selectedNodes().length > 0;
export const selectedIds = () => selectedNodes().map(({ id }) => id);

/** For a command on one thing: it is enabled while there is such a thing, and is handed it. */
export function on<Subject>(find: () => Subject | undefined | false, act: (subject: Subject) => unknown) {
  return {
    enabled: () => Boolean(find()),
    run() {
      const subject = find();
      return subject && act(subject);
    },
  };
}

export const onlyItem = () => (selection().length === 1 ? selection()[0] : undefined);
