import { expect, test } from 'vitest';
import { parseConfig } from './config.ts';

const pin = `sha256:${'a'.repeat(64)}`;
const withServer = (lines: string) =>
  `version: 1\nservers:\n  a:\n    command: x\n    ${lines.replaceAll('\n', '\n    ')}\n`;

test('a config as people type it reads as a clean one', () => {
  const clean =
    withServer(
      `args: ["8080"]\ntimeout_seconds: 5\ntools: { t: { effect: read_only, pin: "${pin}", sensitive: [a, b] } }`,
    ) + 'salt: s';
  const typed =
    withServer(
      `Args: 8080\n\ntimeoutSeconds: "5"\ntools:\n  t:\n    Effect: Read-Only\n    pin: ${pin.toUpperCase()}\n    sensitive: a, b`,
    ) + 'Salt: s';
  const config = parseConfig(`\ufeff${typed.replaceAll('\n', '\r\n')}`, 'p.yaml');
  const server = parseConfig(clean, 'p.yaml').servers[0]!;
  expect(config.servers).toEqual([{ ...server, tools: new Map([['t', { ...server.tools.get('t'), line: 9 }]]) }]);
  expect(config.servers[0]!.tools.get('t')).toMatchObject({ effect: 'read_only', timeoutMs: 5000, replayMs: 60_000 });
});

test('a tool with no effect counts as a remote change', () => {
  const { servers } = parseConfig(withServer(`tools: { t: { pin: "${pin}" } }`), 'p.yaml');
  expect(servers[0]!.tools.get('t')!.effect).toBe('remote_mutation');
});

test.for([
  ['', 'line 1: "version: 1" is missing'],
  ['version: 2', 'upgrade agentrt'],
  ['{ "mcpServers": {} }', 'init --from'],
  [withServer('atuo: []'), 'line 5: servers.a.atuo: unknown key; did you mean auto?'],
  [withServer('args: -y server'), 'write a list'],
  [withServer('args: [1.10]'), 'put the value in quotes'],
  [withServer('url: http://127.0.0.1'), 'remove it, or remove url'],
  [withServer('tools: { t: { effect: read_only } }'), 'needs a whole pin'],
  [withServer('tools: { t: { access: denied, sensitive: a } }'), 'add a top-level "salt:"'],
  [withServer('tools: { t: { access: deny } }'), 'open, denied, hidden'],
  [withServer(`tools: { write: { pin: "${pin}" } }\nauto:\n  - wirte`), 'line 7: servers.a.auto: wirte is not one of'],
  [withServer(`tools: { agentrt_resume: { pin: "${pin}" } }`), 'give this server a prefix'],
] as const)('%j is refused with its cause', ([text, message]) => {
  expect(() => parseConfig(text, 'p.yaml')).toThrow(message);
});
