/** The report of the import that made the open flow, until the user discards it. */

import { create } from 'zustand';
import { api } from '../api/client';
import { attempt } from '../controls';
import type { ImportReport } from '../generated';
import { useFlowState } from './flow';

export const useImportReport = create<{ report: ImportReport | null }>(() => ({ report: null }));

async function load(path: string) {
  const report = await api.getFlowImportReport();
  if (useFlowState.getState().view?.path === path) useImportReport.setState({ report });
}

export function followImportReports() {
  useFlowState.subscribe(({ view }, before) => {
    if (view?.path === before.view?.path) return;
    useImportReport.setState({ report: null });
    if (view) attempt(load(view.path));
  });
}

export async function discardReport() {
  await api.postFlowImportReportDiscard();
  useImportReport.setState({ report: null });
}
