import type { PointerEvent as ReactPointerEvent } from 'react';

interface Follower {
  move: (event: PointerEvent) => void;
  /** Has no event if the drag was called off, by Escape or by the system. */
  end?: (event?: PointerEvent) => void;
}

/** Follows a pressed pointer anywhere in the window, until it is released. */
export function followPointer(down: ReactPointerEvent, { move, end }: Follower) {
  const listening = new AbortController();
  const options = { signal: listening.signal };
  const finish = (event?: PointerEvent) => {
    listening.abort();
    end?.(event);
  };
  down.currentTarget.setPointerCapture(down.pointerId);
  window.addEventListener('pointermove', move, options);
  window.addEventListener('pointerup', finish, options);
  window.addEventListener('pointercancel', () => finish(), options);
  window.addEventListener('keydown', (event) => (event.key === 'Escape' ? finish() : undefined), options);
}
