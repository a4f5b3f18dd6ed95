/** A shortcut is written as `Mod+Shift+Z`. `Mod` is Command on a Mac and Control elsewhere. */

const onMac = navigator.userAgent.includes('Macintosh');

export function shortcutOf(event: KeyboardEvent) {
  const key = event.key.length === 1 ? event.key.toUpperCase() : event.key;
  // A sign such as `?` already tells whether Shift was held, and needs it on some keyboards only.
  const isSign = key.length === 1 && !/\p{L}/u.test(key);
  const held = [
    (onMac ? event.metaKey : event.ctrlKey) && 'Mod',
    event.altKey && 'Alt',
    event.shiftKey && !isSign && 'Shift',
  ];
  return [...held.filter(Boolean), key].join('+');
}

const KEY_NAMES: Record<string, string> = {
  Mod: onMac ? '⌘' : 'Ctrl',
  ArrowLeft: '←',
  ArrowRight: '→',
  ArrowUp: '↑',
  ArrowDown: '↓',
  Escape: 'Esc',
};

export function describeShortcut(shortcut: string) {
  return shortcut
    .split(/\+(?=.)/)
    .map((key) => KEY_NAMES[key] ?? key)
    .join(' ');
}
