import { create } from 'zustand';
import { api } from '../api/client';
import type { Case, SampleRequest, TrialRequest } from '../generated';
import { useFlowState } from './flow';
import { openPanel } from '../state/preferences';

/** The sample that is being previewed, and the setting that is being typed. */
export const usePreview = create<{ sample?: Case; typed?: TrialRequest }>(() => ({}));

export function showPreview(sample: Case) {
  usePreview.setState({ sample });
  openPanel('preview');
}

export async function previewSample(request: SampleRequest) {
  showPreview(await api.postPreviewSample(request));
}

useFlowState.subscribe((now, before) => {
  if (now.view?.path !== before.view?.path) usePreview.setState({ sample: undefined });
});
