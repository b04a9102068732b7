// The proxy under the real coding CLIs, each driven by a scripted model on loopback.
import { execFileSync } from 'node:child_process';
import { readFileSync, rmSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { json } from 'node:stream/consumers';
import { stringify as toToml } from 'smol-toml';
import { expect, test } from 'vitest';
import { approveShown, listPending } from '../../src/operator/index.ts';
import { cache } from '../models/cache.mjs';
import { referenceServer } from '../proxy/support.ts';
import { command, start } from '../support/process.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { open } from '../support/stores.ts';
import { webServer } from '../support/web.ts';
import { DRIVERS } from './drivers.mjs';

const PATH = [dirname(process.execPath), '/usr/bin', '/bin'].join(':');

/** Where each host's project keeps its servers, and one that needs the variable NOTES_TOKEN in that host's words. */
const SETTINGS = {
  claude: [
    '.mcp.json',
    (notes) => JSON.stringify({ mcpServers: { notes: { ...notes, env: { NOTES_TOKEN: '${NOTES_TOKEN}' } } } }),
  ],
  codex: ['.codex/config.toml', (notes) => toToml({ mcp_servers: { notes: { ...notes, env_vars: ['NOTES_TOKEN'] } } })],
  gemini: [
    '.gemini/settings.json',
    (notes) => JSON.stringify({ mcpServers: { notes: { ...notes, env: { NOTES_TOKEN: '$NOTES_TOKEN' } } } }),
  ],
};

test.for(Object.entries(DRIVERS))('%s works with the entry that init prints', async ([host, driver]) => {
  const [root, home, data] = [scratch(), scratch(), scratch({ go: '' })];
  execFileSync('git', ['init', '-q', root]);
  // The server starts only with its variable, and only once the file `go` is there.
  const script = 'test "$NOTES_TOKEN" = made-up || exit; until test -e "$2/go"; do sleep 0.1; done; exec node "$@"';
  writeFiles(data, { 'start.sh': script });
  const [file, settingsOf] = SETTINGS[host];
  writeFiles(root, {
    [file]: settingsOf({ command: '/bin/sh', args: [join(data, 'start.sh'), referenceServer('filesystem'), data] }),
  });
  const env = { PATH, HOME: home, NOTES_TOKEN: 'made-up' };
  const init = await command('agentrt-proxy', ['init', '--from', host, '--out', 'proxy.yaml'], { cwd: root, env });
  expect(init.code, init.stderr).toBe(0);
  writeFiles(root, { [file]: init.stdout });
  if (host === 'claude') writeFiles(home, { '.claude/settings.json': /{"permissions".*/.exec(init.stderr)![0] });
  rmSync(join(data, 'go'));

  const tool = host === 'gemini' ? 'notes_write_file' : 'write_file';
  const write = driver.mcp('agentrt', tool, { path: join(data, 'a.txt'), content: 'milk' });
  const calls = [...write, write.at(-1)];
  let results: string[] = [];
  const { url } = await webServer(async (request, response) => {
    const body = await json(request).catch(() => ({}));
    // So the host has had its list before the server could give one.
    if (JSON.stringify(body).includes('Write a note')) writeFileSync(join(data, 'go'), '');
    const told = driver.results(body);
    if (told.length > results.length) results = told;
    response.writeHead(200, { 'content-type': 'text/event-stream' });
    response.end(driver.reply(calls[told.length], `call_${told.length}`));
  });
  writeFiles(home, driver.home(url, root));
  const store = await open(join(root, '.agentrt/runs.db'));
  const [program, ...args] = driver.program(join(cache, driver.package.replace(/^.*\//, '')));
  // Without what lets a host skip its prompts, which is the entry's job.
  const words = driver.args
    .filter((word) => !['--approval-mode', 'yolo'].includes(word))
    .map((word) => word.replace('PROMPT', 'Write a note'));
  const { child, done, output } = start(program, [...args, ...words], {
    cwd: root,
    env: { ...env, ...driver.env(url) },
  });

  const waiting = async () => (await listPending(store)).approvals;
  await expect.poll(async () => child.exitCode !== null || (await waiting()).length > 0).toBe(true);
  expect(await waiting(), JSON.stringify({ results, output })).toHaveLength(1);
  const [{ runId, id, hash }] = await waiting();
  await approveShown(store, { runId, approvalId: id, hash, by: 'tester' });
  await done;
  expect(readFileSync(join(data, 'a.txt'), 'utf8')).toBe('milk');
  const [first, again] = results.slice(-2);
  expect(first).toContain('Successfully wrote');
  expect(first).not.toContain('not carried out again');
  expect(again).toMatch(/Successfully wrote/);
  expect(again).toContain('not carried out again');
});
