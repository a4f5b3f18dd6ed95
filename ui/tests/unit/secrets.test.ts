import { expect, test } from 'vitest';
import { secretPart } from '../../src/forms/secretPart';

test.each([
  ['Authorization', 'Bearer abc', ['Bearer ', 'abc', '']],
  ['Authorization', 'Bearer', ['Bearer ', '', '']],
  ['Proxy-Authorization', 'Basic YTpi', ['Basic ', 'YTpi', '']],
  ['Authorization', 'Bearer ${token}', ['Bearer ', '', '']],
  ['Authorization', 'abc', ['', 'abc', '']],
  ['http_url', 'https://shop/?key=#{old}&page=1', ['https://shop/?key=', '', '&page=1']],
  ['password', 'correct horse', ['', 'correct horse', '']],
])('a secret takes the place of only the secret part of %s = %s', (name, text, [before, literal, after]) => {
  expect(secretPart(name, text)).toEqual({ before, literal, after });
});
