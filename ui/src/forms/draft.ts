import { useEffect, useLayoutEffect, useState } from 'react';
import { useSession } from '../session/context';
import type { Path } from './settings';
import { Typing, type Typed } from './typing';

/** What is typed into a field and not yet part of the flow. */
export interface Draft {
  text: string;
  /** The value in the flow. */
  saved: string;
  dirty: boolean;
  /** Why the text was refused. It stays in the field to be mended. */
  error: string | undefined;
  change: (text: string) => void;
  commit: () => void;
  /** Whether there was anything to take back. */
  revert: () => boolean;
}

/**
 * A running flow must not act on half a path, so text is saved when it is committed and no sooner. With the `path`
 * that `save` writes, it does not overwrite a change that someone else has made there meanwhile.
 */
export function useDraft(value: string, save: (text: string) => unknown, path?: Path): Draft {
  const session = useSession();
  const [typed, setTyped] = useState<Typed>();
  const [typing] = useState(() => new Typing(session, setTyped));
  useLayoutEffect(() => typing.aim({ save, path }));
  // A field that goes while it has the focus, as on selecting another node, gets no blur event.
  useEffect(() => {
    typing.enter();
    return () => typing.leave();
  }, [typing]);

  return {
    text: typed?.text ?? value,
    saved: value,
    dirty: typed !== undefined,
    error: typed?.error,
    change: (text) => typing.change(text),
    commit: () => void typing.commit(),
    revert: () => typing.revert(),
  };
}
