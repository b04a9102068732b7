import fc from 'fast-check';
import { expect, test } from 'vitest';
import { bodyDigest, seal, unseal, unsealMasked } from './bodies.ts';
import { secretsOf } from './secrets.ts';

const key = fc.constantFrom('a', 'b', 'token', '0', '__proto__', 'a.token');
const { object } = fc.letrec((tie) => ({
  value: fc.oneof(
    { maxDepth: 3 },
    fc.constantFrom(1, null, 'text', 'x'.repeat(900), 'y'.repeat(3000)),
    fc.array(tie('value'), { maxLength: 3 }),
    tie('object'),
  ),
  object: fc.array(fc.tuple(key, tie('value'))).map(Object.fromEntries),
}));

test('G2: sealing loses nothing, keeps what stays inline small, and masks what it should', () => {
  fc.assert(
    fc.property(object, fc.subarray(['token', 'a.token', 'b.a', '__proto__']), (args, fields) => {
      const bodies = new Map();
      const store = (content) => {
        const digest = bodyDigest('salt', content);
        bodies.set(digest, { digest, salt: 'salt', content });
        return digest;
      };
      const { masked, patches } = secretsOf(args, fields);
      const sealed = JSON.parse(JSON.stringify(seal(masked, store, patches)));
      expect(JSON.stringify(unseal(sealed, bodies))).toBe(JSON.stringify(args));
      expect(JSON.stringify(sealed.value).length).toBeLessThanOrEqual(4096);
      if (fields.includes('token') && 'token' in args) expect(unsealMasked(sealed, bodies).token).toBe('[sensitive]');
    }),
    { numRuns: 500 },
  );
});
