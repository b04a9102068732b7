import { expect, test } from 'vitest';
import { withoutPassword } from './location.ts';

test.each([
  ['me:secret@host:5432/db', 'me@host:5432/db'],
  ['me:se/c#r?e@t@host/db?sslmode=disable', 'me@host/db?sslmode=disable'],
  ['me@corp:secret@host:5432/db', 'me@corp@host:5432/db'],
  ['me@host/db?password=secret&sslpassword=secret', 'me@host/db'],
  ['me@host:5432/db?password=sec@ret&sslmode=disable', 'me@host:5432/db?sslmode=disable'],
  ['me:secret@[::1]:5432/db?application_name=me@desk', 'me@[::1]:5432/db?application_name=me@desk'],
  ['host:5432/db?user=me@corp', 'host:5432/db?user=me@corp'],
  ['me@host:5432/db', 'me@host:5432/db'],
])('postgres://%s is shown as postgres://%s', (given, shown) => {
  expect(withoutPassword(`postgres://${given}`)).toBe(`postgres://${shown}`);
});
