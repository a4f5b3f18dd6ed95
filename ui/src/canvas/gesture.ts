import { create } from 'zustand';
import type { Box } from '../scene/geometry';

/** What the pointer is in the middle of. None of it is part of the flow. */
interface Gesture {
  /** Where nodes are shown while they are dragged or resized, and until the edit is made. */
  boxes: ReadonlyMap<string, Partial<Box>>;
  /** The wire into which the dragged node would be spliced. */
  spliceInto?: string;
  /** The node under the pointer in the overview. It is made a real element, so that it can be handled. */
  hovered?: string;
  editedNote?: string;
}

export const useGesture = create<Gesture>(() => ({ boxes: new Map() }));

/** Keeps the shown boxes until the edit that makes them true has been answered. */
export async function settle(editing: Promise<unknown>) {
  const { boxes } = useGesture.getState();
  useGesture.setState({ spliceInto: undefined });
  await editing;
  if (useGesture.getState().boxes === boxes) useGesture.setState({ boxes: new Map() });
}
