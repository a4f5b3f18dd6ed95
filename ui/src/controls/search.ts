export interface Searchable {
  title: string;
  detail?: string;
  /** Other words by which it is found. */
  keywords?: string;
}

/** The entries that hold every word of the query, those that have it in their title first. */
export function search<T extends Searchable>(entries: readonly T[], query: string): T[] {
  const words = query.toLowerCase().split(/\s+/).filter(Boolean);
  if (words.length === 0) return [...entries];
  const joined = words.join('');

  function rank({ title, detail = '', keywords = '' }: Searchable) {
    const name = title.toLowerCase().replaceAll(' ', '');
    if (name === joined) return 0;
    if (name.startsWith(joined)) return 1;
    if (words.every((word) => name.includes(word))) return 2;
    const text = `${name} ${detail.toLowerCase()}`;
    if (words.every((word) => text.includes(word))) return 3;
    return words.every((word) => text.includes(word) || keywords.includes(word)) ? 4 : Infinity;
  }

  return entries
    .map((entry) => ({ entry, rank: rank(entry) }))
    .filter(({ rank }) => rank < Infinity)
    .sort((a, b) => a.rank - b.rank)
    .map(({ entry }) => entry);
}
