import type { Case, SampleRequest } from '../generated';
import { openPanel } from '../state/preferences';
import type { Session } from './session';

export function showPreview(session: Session, sample: Case) {
  session.preview.setState({ sample });
  openPanel('preview');
}

export async function previewSample(session: Session, request: SampleRequest) {
  showPreview(session, await session.api.postPreviewSample(request));
}
