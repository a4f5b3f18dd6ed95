import { create } from 'zustand';
import type { Theme } from '../generated';

const systemIsDark = matchMedia('(prefers-color-scheme: dark)');

/** `shown` is for what is painted rather than styled. */
export const useTheme = create<{ chosen: Theme; shown: 'light' | 'dark' }>(() => ({
  chosen: 'system',
  shown: 'light',
}));

export function applyTheme(chosen: Theme) {
  const systemTheme = systemIsDark.matches ? 'dark' : 'light';
  const shown = chosen === 'system' ? systemTheme : chosen;
  document.documentElement.dataset.theme = shown;
  useTheme.setState({ chosen, shown });
}

systemIsDark.addEventListener('change', () => applyTheme(useTheme.getState().chosen));

/** Reads the tokens of the theme in force, by name without the dashes. */
export function themeColours() {
  const style = getComputedStyle(document.documentElement);
  return (token: string) => style.getPropertyValue(`--${token}`);
}
