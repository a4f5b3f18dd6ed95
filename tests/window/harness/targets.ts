/** Ways to name something on the page: by CSS, or as a user would, by its words. */

export interface Point {
  x: number;
  y: number;
}

export interface Named {
  css: string;
  /** Its `aria-label`, the text of its `<label>`, or its own text. */
  name: string | RegExp;
}

export type Target = string | Named;

const inside = (within: string, kinds: string) => `${within} :is(${kinds})`;

export const button = (name: string | RegExp, within = ''): Named => ({
  css: inside(within, 'button, summary, [role=button], [role=menuitem], [role=option]'),
  name,
});

export const tab = (name: string | RegExp, within = ''): Named => ({ css: inside(within, '[role=tab]'), name });

export const field = (name: string | RegExp, within = ''): Named => ({
  css: inside(within, 'input, select, textarea, [role=textbox]'),
  name,
});

/** The innermost element with this text. */
export const text = (name: string | RegExp, within = ''): Named => ({ css: `${within} *`, name });

export const describe = (target: Target) =>
  typeof target === 'string' ? target : `"${String(target.name)}" in ${target.css}`;

/** The arguments for `FIND_ALL`. */
export function encode(target: Target): [string, string | null, string | null] {
  if (typeof target === 'string') return [target, null, null];
  return typeof target.name === 'string' ? [target.css, target.name, null] : [target.css, null, target.name.source];
}

/** Runs in the page, and leaves the visible matches in `found`. */
export const FIND_ALL = `
  const [css, exact, pattern] = arguments;
  const nameOf = (element) =>
    (element.getAttribute('aria-label') ?? (element.labels?.[0] ?? element).textContent).replace(/\\s+/g, ' ').trim();
  const fits = (element) =>
    exact !== null ? nameOf(element) === exact : pattern === null || new RegExp(pattern).test(nameOf(element));
  const all = [...document.querySelectorAll(css)].filter((element) => fits(element) && element.getClientRects().length);
  const found = (exact ?? pattern) === null ? all : all.filter((outer) => !all.some((inner) => inner !== outer && outer.contains(inner)));
`;

/** Runs in the page, and gives the middle of the first match if it stays put for two frames. */
export const LOCATE = `${FIND_ALL}
  const [element, clickable] = [found[0], arguments[3]];
  if (!element) return null;
  const middle = () => {
    const box = element.getBoundingClientRect();
    return { x: box.x + box.width / 2, y: box.y + box.height / 2 };
  };
  const isOnTop = ({ x, y }) => element.contains(document.elementFromPoint(x, y));
  if (!isOnTop(middle()) && !element.closest('.react-flow')) element.scrollIntoView({ block: 'center' });
  const before = middle();
  return new Promise((resolve) => requestAnimationFrame(() => requestAnimationFrame(resolve))).then(() => {
    const now = middle();
    const isReady = !clickable || (isOnTop(now) && !element.disabled);
    return element.isConnected && isReady && now.x === before.x && now.y === before.y ? now : null;
  });
`;
