import { api } from '../api/client';
import { installMenus } from '../menus/menus';
import { keptTheme, showTheme } from '../menus/view';
import { loadConnectors } from '../connectors/library';
import { attempt } from '../controls';
import type { LiveEvent } from '../generated';
import { host, type HostWindow } from '../host';
import { mayLeave, openDropped } from '../start/opening';
import { showView, useFlowState } from '../session/flow';
import { followImportReports } from '../session/importReport';
import { forgetFigures, takeFigures } from '../session/live';
import { isOnServer, useSeat } from '../state/signIn';
import { watchThresholds } from '../session/alarms';

function noteLoss(cause: string) {
  useSeat.setState({ lost: cause });
  // Events also stop when the token is revoked. The answer to any request tells which it is.
  if (!useSeat.getState().refusal) api.getSeat().catch(() => undefined);
}

function takeEvent(event: LiveEvent) {
  if (event.type === 'figures') takeFigures(event.figures);
  else if (event.type === 'lost') noteLoss(event.cause);
  // A server closes its flow only as it ends, and has no start screen.
  else if (!event.view && isOnServer()) useSeat.setState({ lost: 'It is shutting down.' });
  else {
    useSeat.setState({ lost: undefined });
    showView(event.view);
  }
  if (!useFlowState.getState().view) forgetFigures();
}

function keepTitle() {
  useFlowState.subscribe(({ view }, before) => {
    const name = view?.flow.name;
    if (name !== before.view?.flow.name) attempt(host.setTitle(name ? `${name} – Leat` : 'Leat'));
  });
}

/** The web view's own menu offers Back and Reload. It is kept only where it offers Copy or Paste. */
function hideBrowserMenu(event: MouseEvent) {
  const inText = event.target instanceof Element && event.target.closest('input, textarea, [contenteditable]');
  if (!inText && !getSelection()?.toString()) event.preventDefault();
}

async function takeSeat() {
  const home = host.window && (await api.getHome());
  attempt(showTheme(home?.theme ?? keptTheme()));
  useSeat.setState({ address: home?.is_watching && home.server ? home.server.address : location.origin });
  try {
    const [seat, catalog] = await Promise.all([api.getSeat(), api.getCatalog()]);
    useSeat.setState({ seat });
    useFlowState.setState({ catalog });
    return true;
  } catch (error) {
    useSeat.setState({ refusal: error instanceof Error ? error : new Error(String(error)) });
    return false;
  }
}

async function tendWindow(own: HostWindow) {
  if (!isOnServer()) attempt(own.onFileDropped((path) => attempt(openDropped(path))));
  // A guard that outlived its page would keep the window from ever closing.
  window.addEventListener('pagehide', await own.guardClose(() => mayLeave('Stop and quit')));
}

export async function boot() {
  keepTitle();
  watchThresholds();
  followImportReports();
  window.addEventListener('contextmenu', hideBrowserMenu);
  if (!(await takeSeat())) return;
  attempt(loadConnectors());
  // The menu bar takes its room from the page, so it comes before the canvas is fitted.
  await installMenus().finally(() => api.getEvents(takeEvent));
  if (host.window) await tendWindow(host.window);
}
