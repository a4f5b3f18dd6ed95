/** A setting's text, cut around the part that a secret takes the place of. */
export interface SecretPart {
  before: string;
  /** Empty if that part is not typed out. */
  literal: string;
  after: string;
}

const BEARER = /^Bearer(?: +|$)/i;
const ONE_PARAMETER = /^([^#]*)#\{[^}]+\}([^#]*)$/;

/** `name` is the setting's. `Bearer`, and any first word of an authorization header, is not part of the secret. */
export function secretPart(name: string, text: string): SecretPart {
  const around = ONE_PARAMETER.exec(text);
  if (around) return { before: around[1] ?? '', literal: '', after: around[2] ?? '' };
  const anyScheme = /authorization$/i.test(name) ? /^[a-z][\w-]* +/i.exec(text) : null;
  const scheme = (anyScheme ?? BEARER.exec(text))?.[0] ?? '';
  const rest = text.slice(scheme.length);
  return { before: scheme && scheme.replace(/\S$/, '$& '), literal: /[#$]\{/.test(rest) ? '' : rest, after: '' };
}
