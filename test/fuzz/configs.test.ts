// The files that say what is allowed, and who may allow it.
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { parse } from 'yaml';
import { parseConfig } from '../../src/mcp/index.ts';
import { parseApprovers } from '../../src/permissions/approvers/file.ts';
import { addApprover, removeApprover } from '../../src/permissions/approvers/index.ts';
import { challengeFor, isPasskeySignature, parsePasskey } from '../../src/permissions/approvers/passkey.ts';
import { parseSshKey, sshSignerOf } from '../../src/permissions/approvers/ssh.ts';
import { parseDeclaration, parseManifest, renderManifest } from '../../src/permissions/index.ts';
import { mayMeet } from '../../src/permissions/rules/condition.ts';
import { certainlyMeets, describeCondition, parseWhen, ruleText } from '../../src/permissions/rules/index.ts';
import { rulesFrom } from '../../src/permissions/rules/options.ts';
import { describeDuration, listRules, parseDuration } from '../../src/permissions/rules/read.ts';
import { parseGateConfig } from '../../src/service/config.ts';
import { addClient, removeClient } from '../../src/service/edit.ts';
import { manifestOfGate } from '../../src/service/manifest.ts';
import { softPasskey, softSshKey } from '../support/signers.mjs';
import { DEEP, fuzz, jsonLike, readOrRefuse, runs, textLike, valueLike } from './fuzz.ts';

const RULES = `deny: [{ tool: pay, when: { usd: { above: 5000 }, to: { is: [x] } } }]
review:
  - { tool: pay, when: { to: ["a/**", b] }, quorum: { count: 2, role: lead, except: [cy] }, grantable: false }
auto: [{ tool: pay, when: { usd: { min: 1, max: 49 } } }]
caps: [{ tool: pay, sum: usd, by: to, max: 1000, per: 24h }]
`;
const HASH = 'a'.repeat(64);
const GATE = `version: 1
tools:
  pay: { effect: remote_mutation, sensitive: [to], input: { type: object, properties: { usd: { type: number }, to: {} } } }
clients:
  bot: { token_sha256: ${HASH}, tools: [pay] }
limits: { maxPending: 5, grantTtlMs: 1000 }
${RULES.replace(/quorum: .*?}, /, '')}`;
const PROXY = `version: 1
salt: s
servers:
  web: { url: "https://example.test/mcp", headers: { A: b }, oauth: { scopes: [a] }, resources: ["a*"] }
  bank:
    command: node
    args: [a]
    env: { A: "\${B}" }
    tools: { pay: { effect: destructive, pin: "sha256:${HASH}", timeoutSeconds: 2 } }
${RULES.replace(/^(?=.)/gm, '    ')}`;
const yamlLike = (text: string) => fc.oneof(textLike(text), jsonLike(parse(text)));

const [ann, token] = [softSshKey('ann'), softSshKey('token', { hardware: true })];
const passkey = softPasskey();

test('a duration reads back as it is described', async () => {
  const duration = fc.integer({ min: 1, max: 366 * 86_400_000 });
  const described = fc.property(duration, (ms) => void expect(parseDuration(describeDuration(ms))).toBe(ms));
  fc.assert(described, runs(100));
  await fuzz(textLike('24h', '1.5 days', 'hour'), 300, (text) => {
    const ms = readOrRefuse(() => parseDuration(text), { plain: true });
    if (ms !== undefined) expect(parseDuration(describeDuration(ms))).toBe(ms);
    return ms;
  });
});

test('a typed condition reads back from the rule that is printed for it', () =>
  fuzz(
    fc.tuple(
      textLike('usd: {above: 0, max: 100}', 'to: {is: [a, {b: 1}]}', 'path: ["a/**", b], argv: "npm test"'),
      fc.dictionary(fc.constantFrom('usd', 'to', 'path', 'argv'), fc.jsonValue({ maxDepth: 1 })),
    ),
    300,
    ([text, args]) => {
      const when = readOrRefuse(() => parseWhen([text.toWellFormed()], '-when'));
      if (!when) return false;
      expect(describeCondition(rulesFrom({ auto: [parse(ruleText('pay', when))] }).auto[0].when)).toBe(
        describeCondition(when),
      );
      if (certainlyMeets(when, args)) expect(mayMeet(when, args)).toBe(true);
      return true;
    },
  ));

test('a value that is endless, or deeper than the stack, is refused as such', () => {
  for (const value of ['&a [*a]', DEEP]) expect(() => parseWhen([`to: {is: ${value}}`], '-when')).toThrow('too deeply');
});

test('rules mean the same as objects and in an AGENT.md', () =>
  fuzz(valueLike(parse(RULES)), 150, (value) => {
    const json = JSON.stringify(value);
    const [given, declared] = [
      () => rulesFrom(JSON.parse(json)),
      () => parseDeclaration('a', `---\n${json}\n---\n`),
    ].map((read) => readOrRefuse(read));
    const listed = (rules) => listRules(rules).map(({ key, tool, when }) => [key, tool.toLowerCase(), when]);
    if (given && declared) expect(listed(declared)).toEqual(listed(given));
    return given && declared;
  }));

test('an AGENT.md is read or refused', () =>
  fuzz(
    textLike(
      `---\ntools: [pay]\nmodules: [a.mjs]\nmcp: p.yaml\npermissions: { exec: ["*"], read: [a] }\n${RULES}---\nHi`,
    ),
    150,
    (text) => readOrRefuse(() => parseDeclaration('a', text)),
  ));

test("a proxy's config is read or refused", () =>
  fuzz(yamlLike(PROXY), 150, (text) => readOrRefuse(() => parseConfig(text, 'proxy.yaml'))));

test("a gate's config has a manifest that reads back, and that a client's coming and going leaves alone", () =>
  fuzz(yamlLike(GATE), 100, (text) => {
    const config = readOrRefuse(() => parseGateConfig(text, 'gate.yaml'));
    if (!config) return false;
    const manifest = manifestOfGate(config);
    expect(parseManifest(renderManifest(manifest, 'json'))).toEqual(manifest);
    const added = addClient(text, 'gate.yaml', { name: 'new', tools: undefined, another: false }).text;
    expect(manifestOfGate(parseGateConfig(removeClient(added, 'gate.yaml', 'new'), 'gate.yaml'))).toEqual(manifest);
    return true;
  }));

test('a manifest is read or refused', () => {
  const manifest = manifestOfGate(parseGateConfig(GATE, 'gate.yaml'));
  return fuzz(jsonLike(manifest), 100, (text) => readOrRefuse(() => parseManifest(text)));
});

test("an approver's coming and going leaves the others as they were", () => {
  const file = `version: 1
slack: { ssh: ${softSshKey('server').line} }
approvers:
  ann: { roles: [lead, 007], ssh: ["${ann.line}"], slack: U024BE7LH }
  bob:
    passkeys: [${JSON.stringify(passkey.entry)}]
`;
  const people = (text: string) =>
    [...parseApprovers(text, 'file').values()].map(({ name, roles, ssh, passkeys, slack }) => [
      name,
      roles,
      slack,
      [...ssh, ...passkeys].map(({ fingerprint }) => fingerprint),
    ]);
  return fuzz(yamlLike(file), 150, (text) => {
    const before = readOrRefuse(() => people(text));
    if (!before) return false;
    const added = addApprover(text, 'file', { name: 'new', ssh: [token.line], roles: ['lead'] });
    expect(people(added)).toEqual([...before, ['new', ['lead'], undefined, [parseSshKey(token.line).fingerprint]]]);
    expect(people(removeApprover(added, 'file', 'new'))).toEqual(before);
    return true;
  });
});

test('a changed SSH key is refused, or verifies only if it is still the same key', () => {
  const [signature, { fingerprint }] = [ann.sign('a'), parseSshKey(ann.line)];
  const bytes = Buffer.from(ann.line.split(' ')[1], 'base64');
  const flipped = fc
    .tuple(fc.nat(bytes.length - 1), fc.nat(255))
    .map(([at, byte]) => `ssh-ed25519 ${Buffer.from(bytes.with(at, byte)).toString('base64')}`);
  return fuzz(fc.oneof(flipped, textLike(`${ann.line} ann@laptop`, token.line)), 300, (line) => {
    const key = readOrRefuse(() => parseSshKey(line), { plain: true });
    if (key) expect(sshSignerOf(signature, 'a', [key]) === key).toBe(key.fingerprint === fingerprint);
    return key;
  });
});

test("a changed passkey or assertion never signs another statement, or another page's", async () => {
  const assertion = passkey.assert(challengeFor('a'));
  await fuzz(fc.tuple(valueLike(passkey.entry), valueLike(assertion, { ...assertion, batch: [] })), 300, (changed) => {
    const [entry, given] = changed;
    const texts = [entry.id, entry.public_key, entry.origin].map((value) => (typeof value === 'string' ? value : ''));
    const key = readOrRefuse(() => parsePasskey(...texts), { plain: true });
    if (!key) return false;
    expect(isPasskeySignature(given, 'b', [key])).toBe(false);
    expect(isPasskeySignature(given, 'a', [{ ...key, origin: 'http://localhost:1' }])).toBe(false);
    return isPasskeySignature(given, 'a', [key]);
  });
});
