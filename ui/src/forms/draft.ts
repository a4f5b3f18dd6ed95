import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { messageOf, toast } from '../controls';
import { useFlowState } from '../state/flow';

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

const openFlow = () => useFlowState.getState().view?.path;

/** A running flow must not act on half a path, so text is saved when it is committed and no sooner. */
export function useDraft(value: string, save: (text: string) => unknown): Draft {
  const [typed, setTyped] = useState<{ text: string; error?: string }>();
  const unsaved = useRef<string>(undefined);
  const mounted = useRef(false);
  const typedIn = useRef<string>(undefined);

  async function commit() {
    const text = unsaved.current;
    // The text must not end up in another flow that has been opened meanwhile.
    if (text === undefined || openFlow() !== typedIn.current) return;
    unsaved.current = undefined;
    try {
      await save(text);
      setTyped((now) => (now?.text === text ? undefined : now));
    } catch (error) {
      if (!mounted.current) toast(messageOf(error), 'danger');
      setTyped((now) => (now?.text === text ? { text, error: messageOf(error) } : now));
    }
  }

  // A field that goes while it has the focus, as on selecting another node, gets no blur event.
  const commitOnLeaving = useEffectEvent(commit);
  useEffect(() => {
    mounted.current = true;
    return () => {
      mounted.current = false;
      void commitOnLeaving();
    };
  }, []);

  return {
    text: typed?.text ?? value,
    saved: value,
    dirty: typed !== undefined,
    error: typed?.error,
    change(text) {
      unsaved.current = text;
      typedIn.current = openFlow();
      setTyped({ text });
    },
    commit: () => void commit(),
    revert() {
      unsaved.current = undefined;
      setTyped(undefined);
      return typed !== undefined;
    },
  };
}
