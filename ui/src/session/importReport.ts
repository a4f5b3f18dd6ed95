/** The report of the import that made the open flow, until the user discards it. */

import type { Session } from './session';

export async function loadReport(session: Session) {
  session.importReport.setState({ report: await session.api.getFlowImportReport() });
}

export async function discardReport(session: Session) {
  await session.api.postFlowImportReportDiscard();
  session.importReport.setState({ report: null });
}
