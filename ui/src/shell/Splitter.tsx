import type { KeyboardEvent, PointerEvent } from 'react';
import { followPointer } from '../controls';
import { usePreferences } from '../state/preferences';

/** `grows` is the way to drag, along the axis, to make the panel larger. */
const PANELS = {
  paletteWidth: { label: 'Palette width', axis: 'clientX', grows: 1, min: 170, max: 360 },
  inspectorWidth: { label: 'Inspector width', axis: 'clientX', grows: -1, min: 300, max: 760 },
  panelHeight: { label: 'Panel height', axis: 'clientY', grows: -1, min: 120, max: 640 },
} as const;

const KEY_STEPS: Record<string, number> = { ArrowLeft: -16, ArrowUp: -16, ArrowRight: 16, ArrowDown: 16 };

/** The edge of a panel, which sets its size by a drag or by the arrow keys. */
export function Splitter({ of }: { of: keyof typeof PANELS }) {
  const { label, axis, grows, min, max } = PANELS[of];
  const size = usePreferences((preferences) => preferences[of]);
  const moveBy = (pixels: number) =>
    usePreferences.setState({ [of]: Math.round(Math.min(max, Math.max(min, size + grows * pixels))) });

  function onPointerDown(down: PointerEvent) {
    down.preventDefault();
    followPointer(down, { move: (event) => moveBy(event[axis] - down[axis]) });
  }

  function onKeyDown(event: KeyboardEvent) {
    const step = KEY_STEPS[event.key];
    if (step) moveBy(step);
  }

  return (
    <div
      className="splitter"
      role="separator"
      tabIndex={0}
      aria-label={label}
      aria-orientation={axis === 'clientX' ? 'vertical' : 'horizontal'}
      aria-valuenow={size}
      aria-valuemin={min}
      aria-valuemax={max}
      onPointerDown={onPointerDown}
      onKeyDown={onKeyDown}
    />
  );
}
