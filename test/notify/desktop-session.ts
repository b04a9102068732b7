// A desktop of our own: a D-Bus session, a virtual screen and the notification daemon dunst. Only its browser is a stand-in.
import { execFileSync, spawn } from 'node:child_process';
import { once } from 'node:events';
import { chmodSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect, onTestFinished } from 'vitest';
import { findProgram } from '../support/programs.mjs';
import { scratch } from '../support/scratch.ts';

const PROGRAMS = ['dbus-daemon', 'dbus-monitor', 'Xvfb', 'dunst', 'notify-send', 'gdbus'];
export const hasDesktop = PROGRAMS.every(findProgram);

export async function startDesktop() {
  const folder = scratch({
    'xdg-open': '#!/bin/sh\necho "$1$AGENTRT_NTFY_TOKEN" >>"$HOME/opened"\n',
    opened: '',
    dunstrc: '[global]\nstack_duplicates = false\n',
    'bus.conf': `<busconfig><type>session</type><listen>unix:dir=.</listen><policy context="default">
      <allow send_destination="*" eavesdrop="true"/><allow eavesdrop="true"/><allow own="*"/></policy></busconfig>`,
  });
  chmodSync(join(folder, 'xdg-open'), 0o755);
  const env = { HOME: folder, PATH: `${folder}:${process.env.PATH}`, LANG: 'C.UTF-8' };
  function launch(program: string, ...args: string[]) {
    const child = spawn(program, args, { env, cwd: folder, stdio: ['ignore', 'pipe', 'ignore'] });
    const exited = once(child, 'exit');
    const stop = async () => void (child.kill(), await exited);
    onTestFinished(stop);
    return { stdout: child.stdout, stop };
  }
  const firstLine = async ({ stdout }) => String(await once(stdout, 'data')).trim();
  const bus = launch('dbus-daemon', '--config-file=bus.conf', `--address=unix:path=${folder}/bus`, '--print-address');
  env.DBUS_SESSION_BUS_ADDRESS = await firstLine(bus);
  env.DISPLAY = `:${await firstLine(launch('Xvfb', '-displayfd', '1', '-nolisten', 'tcp', '-noreset'))}`;

  const run = (program: string, ...args: string[]) =>
    execFileSync(program, args, { env, encoding: 'utf8', stdio: 'pipe' });
  const count = () => Number(run('dunstctl', 'count', 'displayed'));
  let daemon;
  async function restartDaemon() {
    await daemon?.stop();
    daemon = launch('dunst', '-config', 'dunstrc');
    await expect.poll(count).toBe(0);
  }
  await restartDaemon();

  let calls = '';
  launch('dbus-monitor', 'member=Notify').stdout.on('data', (text) => (calls += text));
  await expect.poll(() => calls).toContain('NameLost');
  return {
    ...{ env, run, count, restartDaemon },
    /** Each request to show a notice, as `dbus-monitor` prints it. */
    requests: () => calls.split('member=Notify').slice(1),
    click: () => run('dunstctl', 'action'),
    opened: () => readFileSync(join(folder, 'opened'), 'utf8'),
  };
}
