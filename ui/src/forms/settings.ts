/** Reads and writes one key of the flow file, named by its path. */

import { useShallow } from 'zustand/react/shallow';
import type { Edit, Flow, Problem } from '../generated';
import { tryEdit } from '../session/edit';
import { useFlow } from '../session/flow';
import type { Session } from '../session/session';

export type Path = string[];
export type SettingValue = Extract<Edit, { op: 'set' }>['value'];

export function valueAt(flow: Flow, path: Path): unknown {
  const step = (table: unknown, key: string): unknown =>
    table && typeof table === 'object' && Object.hasOwn(table, key) ? Reflect.get(table, key) : undefined;
  return path.reduce(step, flow) ?? undefined;
}

export const useSetting = (path: Path) => useFlow((view) => valueAt(view.flow, path));

export const isUnder = (problem: Problem, path: Path) => path.every((key, index) => problem.path[index] === key);

export const useProblems = (path: Path) =>
  useFlow(useShallow((view) => view.problems.filter((problem) => isUnder(problem, path))));

/** Null takes the key out of the file. Rejects if the edit is refused. */
export const saveSetting = (session: Session, path: Path, value: SettingValue) =>
  tryEdit(session, value === null ? { op: 'unset', path } : { op: 'set', path, value });

export const toggled = (names: string[], name: string, on: boolean) =>
  on ? [...names, name] : names.filter((other) => other !== name);

const FOCUS_WAIT_MILLIS = 10_000;

/** Puts the focus in the field of `path` once it is drawn, which can wait for its editor to load. */
export function focusField(path: Path, giveUpAt = Date.now() + FOCUS_WAIT_MILLIS) {
  const field = document.querySelector(`[data-path="${CSS.escape(JSON.stringify(path))}"]`);
  for (let fold = field?.closest('details'); fold; fold = fold.parentElement?.closest('details')) fold.open = true;
  const control = field?.querySelector<HTMLElement>('[aria-describedby]');
  if (control) control.focus();
  else if (Date.now() < giveUpAt) requestAnimationFrame(() => focusField(path, giveUpAt));
}
