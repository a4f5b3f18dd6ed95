import { X } from 'lucide-react';
import { create } from 'zustand';
import { IconButton } from './Button';
import { Notice, type Tone } from './display';

const SHOWN_AT_MOST = 3;
const SHOWN_MILLIS = 4000;

const useToasts = create<{ toasts: { message: string; tone: Tone }[] }>(() => ({ toasts: [] }));

const without = (message: string) => useToasts.getState().toasts.filter((shown) => shown.message !== message);
const dismiss = (message: string) => useToasts.setState({ toasts: without(message) });

/** An error stays until it is dismissed; anything else goes by itself. */
export function toast(message: string, tone: Tone = 'neutral') {
  useToasts.setState({ toasts: [...without(message), { message, tone }].slice(-SHOWN_AT_MOST) });
  if (tone !== 'danger') setTimeout(() => dismiss(message), SHOWN_MILLIS);
}

export const messageOf = (error: unknown) => (error instanceof Error ? error.message : String(error));

/** Lets work run on from an event handler, and shows its failure if it fails. */
export function attempt(work: Promise<unknown> | undefined) {
  work?.catch((error: unknown) => toast(messageOf(error), 'danger'));
}

export function Toasts() {
  const { toasts } = useToasts();
  return (
    <div className="toasts">
      {toasts.map(({ message, tone }) => (
        <Notice
          key={message}
          tone={tone}
          actions={<IconButton icon={X} label="Dismiss" variant="quiet" small onClick={() => dismiss(message)} />}
        >
          {message}
        </Notice>
      ))}
    </div>
  );
}
