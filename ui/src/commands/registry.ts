/** Every command is declared once. Shortcuts, menus, the palette, the sheet and buttons all read from here. */

import { attempt, choose, toast, type Option } from '../controls';
import { mayRunCommand } from '../state/access';
import { hasPendingText } from '../session/drafts';
import { editsSaved } from '../session/edit';
import { useFlowState } from '../session/flow';
import { describeShortcut, shortcutOf } from './shortcuts';

export interface Command {
  id: string;
  title: string;
  /** The first is the one that is shown. */
  keys?: string[];
  /** Where its keys work. By default on the canvas only, so that they never take a key from a field. */
  reach?: 'outside-text' | 'everywhere';
  /** Whether it also works on the start screen. */
  withoutFlow?: boolean;
  /** It does not wait until what is typed in a field has been saved. */
  atOnce?: boolean;
  enabled?: () => boolean;
  run: () => unknown;
}

export interface Menu {
  title: string;
  sections: Command[][];
}

let commands = new Map<string, Command>();

export function register(all: Command[]) {
  commands = new Map(all.map((command) => [command.id, command]));
}

export function commandNamed(id: string): Command {
  const command = commands.get(id);
  if (!command) throw new Error(`There is no command ${id}.`);
  return command;
}

export function isEnabled({ id, withoutFlow, enabled }: Command) {
  if (!mayRunCommand(id)) return false;
  return (withoutFlow === true || Boolean(useFlowState.getState().view)) && (enabled?.() ?? true);
}

/** Text that is still in a field is saved first, so that a command acts on what the user sees. */
async function settleAndRun(command: Command) {
  const saved = hasPendingText() && editsSaved();
  if (saved && !command.atOnce && !(await saved)) {
    toast(`“${command.title}” was called off, since the edit before it is not in force.`, 'warning');
  } else if (isEnabled(command)) await command.run();
}

export function run(command: Command) {
  if (isEnabled(command)) attempt(settleAndRun(command));
}

export const shortcutText = ({ keys: [first] = [] }: Command) => (first ? describeShortcut(first) : '');

export function optionFor(command: Command, section: string): Option<() => void> {
  return { title: command.title, hint: shortcutText(command), section, value: () => run(command) };
}

/** A context menu of those of the commands that apply now. */
export async function chooseCommand(sections: string[][], at: { x: number; y: number }) {
  const options = sections.flatMap((ids, index) =>
    ids
      .map(commandNamed)
      .filter(isEnabled)
      .map((command) => optionFor(command, String(index))),
  );
  (await choose({ label: 'Actions', options, at, menu: true }))?.();
}

function reaches({ reach }: Command, focused: Element) {
  if (reach === 'everywhere') return true;
  if (focused.closest('input:not([type=checkbox]), textarea, [contenteditable]')) return false;
  return reach === 'outside-text' || focused === document.body || focused.closest('.canvas') !== null;
}

export const dialogIsOpen = () => document.querySelector('dialog[open]') !== null;

export function runShortcut(event: KeyboardEvent) {
  if (event.defaultPrevented || dialogIsOpen()) return;
  const [pressed, focused] = [shortcutOf(event), document.activeElement ?? document.body];
  const command = [...commands.values()].find(
    (each) => each.keys?.includes(pressed) && reaches(each, focused) && isEnabled(each),
  );
  if (!command) return;
  event.preventDefault();
  run(command);
}
