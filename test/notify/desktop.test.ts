import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test, vi } from 'vitest';
import { macChannel } from '../../src/notify/desktop.ts';
import { office } from '../approvals/office.ts';
import { scratch } from '../support/scratch.ts';
import { hasDesktop, startDesktop } from './desktop-session.ts';
import { linkTo, notifierFor, notifying } from './notifying.ts';

const HOSTILE = `--help "$(x)" <b>&`;

describe.skipIf(!hasDesktop)('the desktop, on Linux', () => {
  test('a notice keeps a name as text, is withdrawn, and opens its approval', async () => {
    const [o, desktop] = [await office('sqlite', { named: false }), await startDesktop()];
    const { reports } = await notifying(o, ['desktop'], { ...desktop.env, AGENTRT_NTFY_TOKEN: 'not for a browser' });
    const first = await o.send({ usd: 100, to: 'private' }, { name: HOSTILE });
    await expect.poll(desktop.count).toBe(1);
    await expect.poll(() => desktop.requests()[0]).toContain(`string "${HOSTILE} wants to call refund"`);
    await o.reject(first.runId);
    await expect.poll(desktop.count).toBe(0);

    const second = await o.send(100);
    await expect.poll(desktop.count).toBe(1);
    desktop.click();
    await expect.poll(desktop.opened).toBe(`${linkTo(second)}\n`);
    await o.reject(second.runId);
    await expect.poll(() => o.sql('SELECT * FROM notices')).toEqual([]);
    expect([reports, desktop.requests().join().includes('private')]).toEqual([[], false]);
  });

  test('a summary that is brought up to date replaces the last', async () => {
    const [o, desktop] = [await office('sqlite', { named: false }), await startDesktop()];
    const settle = await notifierFor(o, 'desktop', desktop.env);
    for (const count of [6, 1]) {
      await Promise.all(Array.from({ length: count }, () => o.send(100)));
      await settle();
    }
    await expect.poll(() => desktop.requests()[6]).toContain('7 approvals wait');
    await expect.poll(desktop.count).toBe(6);
  });

  test("under a new daemon, another program's notice with the same id is left alone", async () => {
    const [o, desktop] = [await office('sqlite', { named: false }), await startDesktop()];
    await notifying(o, ['desktop'], desktop.env);
    const { runId } = await o.send(100);
    await expect.poll(() => o.sql(`SELECT handle FROM notices WHERE state = 'sent'`)).toHaveLength(1);
    const [{ handle }] = await o.sql('SELECT handle FROM notices');
    await desktop.restartDaemon();
    expect(desktop.run('notify-send', '-p', '-t', '0', 'theirs').trim()).toBe(handle.split(' ')[1]);
    await o.reject(runId);
    await expect.poll(() => o.sql('SELECT * FROM notices')).toEqual([]);
    expect(desktop.count()).toBe(1);
  });

  test.each([
    ['no session', (folder) => ({ DBUS_SESSION_BUS_ADDRESS: `unix:path=${folder}/none` }), 'gdbus failed: '],
    ['no gdbus', (folder) => ({ PATH: folder }), 'gdbus is not installed'],
    ['an old notify-send', (folder, { PATH }) => ({ PATH: `${folder}:${PATH}` }), 'failed: Unknown option'],
  ])('with %s, it says so', async (_, broken, problem) => {
    const [o, desktop] = [await office('sqlite', { named: false }), await startDesktop()];
    const folder = scratch({ 'notify-send': '#!/bin/sh\necho "Unknown option $1" >&2; exit 1\n' });
    chmodSync(join(folder, 'notify-send'), 0o755);
    await o.send(100);
    const { reports } = await notifying(o, ['desktop'], { ...desktop.env, ...broken(folder, desktop.env) });
    await expect.poll(() => reports[0]).toContain(problem);
  });
});

test('on macOS the texts reach a stand-in for osascript as arguments, and not in its script', async () => {
  const folder = scratch({ osascript: '#!/bin/sh\nprintf "%s\\n" "$@" >"$0.args"\n' });
  chmodSync(join(folder, 'osascript'), 0o755);
  vi.stubEnv('PATH', folder);
  await macChannel().show({ title: HOSTILE, body: 'It waits.' });
  expect(readFileSync(join(folder, 'osascript.args'), 'utf8')).toMatch(
    /^-e\non run argv\n[^$]*end run\nIt waits\.\n--help .*\n$/,
  );
});
