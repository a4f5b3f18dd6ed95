/** What commands act on. */

import { selectedNodes } from '../canvas/currentScene';
import { selection } from '../session/selection';
import type { Session } from '../session/session';

export const hasNodes = (session: Session) => selectedNodes(session).length > 0;
export const selectedIds = (session: Session) => selectedNodes(session).map(({ id }) => id);

/** For a command on one thing: it is enabled while there is such a thing, and is handed it. */
export function on<Subject>(
  find: (session: Session) => Subject | undefined | false,
  act: (session: Session, subject: Subject) => unknown,
) {
  return {
    enabled: (session: Session) => Boolean(find(session)),
    run(session: Session) {
      const subject = find(session);
      return subject && act(session, subject);
    },
  };
}

export const onlyItem = (session: Session) => (selection(session).length === 1 ? selection(session)[0] : undefined);
