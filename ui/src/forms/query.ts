import { useEffect, useEffectEvent, useRef, useState } from 'react';
import { messageOf } from '../controls';

export interface Query<T> {
  /** The answer for the present key. Undefined while it loads, or if it failed. */
  data: T | undefined;
  error: string | undefined;
  /** The last answer for any key, to show until the next one comes. */
  latest: T | undefined;
  reload: () => void;
}

interface Options {
  /** The answer is fetched again whenever this changes. Nothing else makes a timer run. */
  pulse?: unknown;
  /** The least pause between one answer and the next request for the same key. */
  restMillis?: number;
  /** How long a new key must stand before it is asked for, as while typing. */
  settleMillis?: number;
}

/** Loads what `key` names, one request at a time. */
export function useQuery<T>(key: unknown, load: () => Promise<T>, options: Options = {}): Query<T> {
  const { pulse, restMillis = 500, settleMillis = 0 } = options;
  const name = JSON.stringify(key);
  const [answer, setAnswer] = useState<{ name: string; data?: T; error?: string }>();
  const refresh = useRef<(atOnce: boolean) => void>(undefined);
  const loadNow = useEffectEvent(load);

  // Before the effect below, so that a new key and a new pulse together make one request.
  useEffect(() => refresh.current?.(false), [pulse]);

  useEffect(() => {
    let alive = true;
    let loading = false;
    let wanted = false;
    let timer: number | undefined = window.setTimeout(request, settleMillis);

    function request() {
      window.clearTimeout(timer);
      timer = undefined;
      loading = true;
      wanted = false;
      loadNow().then(
        (data) => finish({ data }),
        (error: unknown) => finish({ error: messageOf(error) }),
      );
    }
    function finish(outcome: { data?: T; error?: string }) {
      if (!alive) return;
      loading = false;
      setAnswer({ name, ...outcome });
      timer = window.setTimeout(() => (wanted ? request() : (timer = undefined)), restMillis);
    }
    refresh.current = (atOnce) => {
      if (loading || (timer !== undefined && !atOnce)) wanted = true;
      else request();
    };
    return () => {
      alive = false;
      refresh.current = undefined;
      window.clearTimeout(timer);
    };
  }, [name, restMillis, settleMillis]);

  const current = answer?.name === name ? answer : undefined;
  return { data: current?.data, error: current?.error, latest: answer?.data, reload: () => refresh.current?.(true) };
}
