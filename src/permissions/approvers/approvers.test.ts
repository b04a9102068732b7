import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { hasSsh, newKey, publicLine, sshSign } from '../../../test/approvals/office.ts';
import { scratch } from '../../../test/support/scratch.ts';
import { softPasskey, softSshKey } from '../../../test/support/signers.mjs';
import { parseApprovers } from './file.ts';
import { challengeFor, isPasskeySignature, parsePasskey } from './passkey.ts';
import { parseSshKey, sshSignerOf } from './ssh.ts';

describe.skipIf(!hasSsh)('SSH signatures', () => {
  test.each(['ed25519', 'ecdsa -b 256', 'ecdsa -b 384', 'ecdsa -b 521', 'rsa -b 2048'])(
    'from ssh-keygen -t %s',
    (type) => {
      const file = newKey(scratch(), 'key', ['-N', '', '-t', ...type.split(' ')]);
      const key = parseSshKey(publicLine(file));
      // An ECDSA signature's two numbers vary in length.
      for (const message of 'abcdefgh') expect(sshSignerOf(sshSign(file, message), message, [key])).toBe(key);
      expect(sshSignerOf(sshSign(file, 'a'), 'b', [key])).toBeUndefined();
      expect(sshSignerOf(sshSign(file, 'a', 'git'), 'a', [key])).toBeUndefined();
      expect(sshSignerOf(sshSign(file, 'a'), 'a', [parseSshKey(softSshKey('other').line)])).toBeUndefined();
    },
  );

  test('from a hardware key are read as ssh-keygen reads them, and need its touch', () => {
    const [cwd, key] = [scratch(), softSshKey('token', { hardware: true })];
    writeFileSync(join(cwd, 'signers'), `ann ${key.line}\n`);
    writeFileSync(join(cwd, 'sig'), key.sign('a'));
    const check = '-Y verify -f signers -I ann -n agentrt-decision -s sig'.split(' ');
    expect(spawnSync('ssh-keygen', check, { cwd, input: 'a' }).status).toBe(0);
    expect([1, 0].map((flags) => sshSignerOf(key.sign('a', { flags }), 'a') !== undefined)).toEqual([true, false]);
  });

  test('a short RSA key is refused', () => {
    expect(() => parseSshKey(publicLine(newKey(scratch(), 'key', ['-N', '', '-t', 'rsa', '-b', '1024'])))).toThrow(
      '2048 bits',
    );
  });
});

test('no changed, cut or lengthened SSH signature is valid', () => {
  const soft = softSshKey('ann');
  const keys = [parseSshKey(soft.line)];
  const bytes = Buffer.from(soft.sign('a').replace(/-----.*/g, ''), 'base64');
  const armoured = (blob: Buffer) =>
    `-----BEGIN SSH SIGNATURE-----\r\n${blob.toString('base64')}\r\n-----END SSH SIGNATURE-----`;
  expect(sshSignerOf(armoured(bytes), 'a', keys)).toBe(keys[0]);
  fc.assert(
    fc.property(fc.nat(bytes.length - 1), fc.integer({ min: 1, max: 255 }), (at, mask) => {
      const changed = [bytes.with(at, bytes[at] ^ mask), bytes.subarray(0, at), [...bytes, mask]];
      for (const blob of changed) expect(sshSignerOf(armoured(Buffer.from(blob)), 'a', keys)).toBeUndefined();
    }),
    { numRuns: 500 },
  );
});

test.each(['ec', 'ed25519', 'rsa'])(
  'a passkey of type %s signs one statement, for one page, with its user verified',
  (type) => {
    const { entry, assert } = softPasskey(type);
    const isValid = (assertion) =>
      isPasskeySignature(assertion, 'a', [parsePasskey(entry.id, entry.public_key, entry.origin)]);
    const challenge = challengeFor('a');
    expect(isValid(assert(challenge, { other_keys_can_be_added_here: 'x' }))).toBe(true);
    const flaws = [
      { flags: 1 },
      { flags: 4 },
      { origin: 'http://localhost:1' },
      { party: 'other' },
      { crossOrigin: true },
      { type: 'webauthn.create' },
    ];
    for (const flaw of flaws) expect(isValid(assert(challenge, flaw))).toBe(false);
    const stolen = { ...softPasskey(type).assert(challenge), id: entry.id };
    expect([assert(challengeFor('b')), stolen, { id: entry.id }].map(isValid)).toEqual([false, false, false]);
  },
);

describe('the approvers file', () => {
  const [ann, other] = ['ann', 'other'].map((name) => softSshKey(name).line);
  const read = (text: string) =>
    [...parseApprovers(text, 'file').values()].map(({ name, roles, ssh }) => [
      name,
      roles,
      ssh.map(({ fingerprint }) => fingerprint),
    ]);

  test.each([
    `\ufeffVersion: "1"\r\n\r\nAPPROVERS:\r\n  Ann:\r\n    Roles: Lead, finance\r\n    SSH:\r\n      - ${ann} ann@laptop\r\n      - ${other}\r\n`,
    `version: 1\napprovers:\n  ann:\n    roles: [lead, finance]\n    ssh: |\n      ${ann} work\n      ${other}\n`,
    `version: 1\napprovers: { ann: { roles: "lead,finance", ssh: "${ann}, ${other}" } }`,
  ])('reads the same however it is saved', (text) => {
    expect(read(text)).toEqual(
      read(`version: 1\napprovers: { ann: { roles: [lead, finance], ssh: ["${ann}", "${other}"] } }`),
    );
  });

  test('takes a Slack id in any letter case, or left empty, and refuses a name in its place', () => {
    const idIn = (typed: string) =>
      parseApprovers(`version: 1\napprovers:\n  ann:\n    slack: ${typed}`, 'file').get('ann').slack;
    expect(['U024BE7LH', '" u024be7lh "', ''].map(idIn)).toEqual(['U024BE7LH', 'U024BE7LH', undefined]);
    for (const typed of ['"@ann"', 'will', '[U1, U2]'])
      expect(() => idIn(typed)).toThrow('line 4: approvers.ann.slack');
  });

  test.each([
    ['', '"version: 1" is missing'],
    ['version: 2', 'upgrade agentrt'],
    ['version: 1\napprovers:\n  ann: { role: lead }', 'line 3: approvers.ann.role: unknown key; did you mean roles?'],
    ['version: 1\napprovers:\n  ann: {}\n  Ann: {}', 'is given twice'],
    [`version: 1\napprovers:\n  ann: { ssh: ${ann} }\n  bob: { ssh: ${ann} other }`, "is ann's too"],
    [`version: 1\napprovers:\n  ann: { ssh: ${ann.slice(0, -8)} }`, 'is damaged'],
    ['version: 1\napprovers:\n  ann: { passkeys: [{ id: a }] }', 'needs id, public_key and origin'],
  ])('names what is wrong with %j', (text, problem) => {
    expect(() => parseApprovers(text, 'file')).toThrow(problem);
  });
});
