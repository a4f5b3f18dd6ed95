import { toast } from '../controls';
import { nameOf } from '../flow/items';
import { host } from '../host';
import { flowView } from './flow';
import type { Session } from './session';

/** Tells the user, also behind other windows, when a backlog passes its threshold. */
export function watchThresholds(session: Session) {
  session.live.subscribe(({ processors }, before) => {
    if (processors === before.processors) return;
    for (const [id, { over_threshold }] of processors) {
      if (!over_threshold || before.processors.get(id)?.over_threshold) continue;
      const message = `The backlog of ${nameOf(flowView(session).flow, { table: 'processors', id })} is over its threshold.`;
      const inPage = () => toast(message, 'warning');
      if (host.window) host.window.notify(message).catch(inPage);
      else inPage();
    }
  });
}
