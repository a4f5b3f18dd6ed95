// JSON.parse and JSON.stringify for text with numbers that a double would change, such as 1.50 or a 19-digit id.
// A whole number that is too large for a double is a BigInt. Any other is a plain number, whose spelling is remembered.
(parse, stringify) => {
  // On an object or array, the spellings of its numbers by key. `{ ...object }` copies it, and `Object.keys` omits it.
  const SPELLINGS = Symbol('spellings');
  // For numbers that have moved: the spelling of each value, or null if it has several, and the keys of unusual ones.
  const byValue = new Map();
  const keys = new Set();

  function revive(holder, key, value, source) {
    if (typeof value !== 'number' || source === undefined) return value;
    if (!Number.isSafeInteger(value) && /^-?\d+$/.test(source)) return BigInt(source);
    byValue.set(value, byValue.has(value) && byValue.get(value) !== source ? null : source);
    if (source !== String(value)) {
      (holder[SPELLINGS] ??= Object.create(null))[key] = source;
      keys.add(key);
    }
    return value;
  }

  function spelling(holder, key, value) {
    if (typeof value !== 'number') return undefined;
    const own = holder[SPELLINGS]?.[key];
    if (own !== undefined && Object.is(Number(own), value)) return own;
    const moved = byValue.get(value);
    if (!moved || !Object.is(Number(moved), value)) return undefined;
    // Under a new key, 1.5 may as well be the script's own. A value with more digits than a double has is hardly so.
    const hasLostDigits = !Number.isFinite(value) || (moved.length > 16 && !Number.isSafeInteger(value));
    return keys.has(key) || hasLostDigits ? moved : undefined;
  }

  return {
    spelling,
    parse: (text, reviver) =>
      parse(text, function (key, value, context) {
        const exact = revive(this, key, value, context.source);
        return typeof reviver === 'function' ? reviver.call(this, key, exact, context) : exact;
      }),
    stringify: (root, replacer, space) =>
      stringify(
        root,
        function (key, given) {
          const value = replacer ? replacer.call(this, key, given) : given;
          const source = spelling(this, key, value);
          return source === undefined ? value : JSON.rawJSON(source);
        },
        space,
      ),
  };
};
