import { api } from '../api/client';
import { installMenus } from '../commands/menus';
import { showTheme } from '../commands/view';
import { loadConnectors } from '../connectors/library';
import { attempt } from '../controls';
import type { Catalog, Home, LiveEvent } from '../generated';
import { host } from '../host';
import { mayLeave, openDropped } from '../start/session';
import { showView, useFlowState } from '../state/flow';
import { followImportReports } from '../state/importReport';
import { forgetFigures, takeFigures } from '../state/live';
import { watchThresholds } from './alarms';

function takeEvent(event: LiveEvent) {
  if (event.type === 'figures') takeFigures(event.figures);
  else showView(event.view);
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

export async function boot() {
  keepTitle();
  watchThresholds();
  followImportReports();
  attempt(host.onFileDropped((path) => attempt(openDropped(path))));
  attempt(loadConnectors());
  window.addEventListener('contextmenu', hideBrowserMenu);
  const [catalog, { theme }] = await Promise.all([api.get<Catalog>('catalog'), api.get<Home>('home')]);
  useFlowState.setState({ catalog });
  attempt(showTheme(theme));
  // The menu bar takes its room from the page, so it comes before the canvas is fitted.
  await installMenus().finally(() => api.subscribe(takeEvent));
  await host.guardClose(() => mayLeave('Stop and quit'));
}
