// Notices on the desktop of the machine that this runs on.
import { execFile, spawn } from 'node:child_process';
import { once } from 'node:events';
import { hostname } from 'node:os';
import { text } from 'node:stream/consumers';
import { promisify } from 'node:util';
import { codeOf, messageOf, oneLine, sha256 } from '../core/index.ts';
import { TIMEOUT_MS, type Channel, type Notice } from './notice.ts';

const SERVICE = 'org.freedesktop.Notifications';
const BUS = 'org.freedesktop.DBus';

// A click is told only to the program that showed the notice. So each notice has a small process of its own, which
// outlives this one and ends with the notice. Without stdbuf, notify-send would print the id only at that end.
const SHOW_AND_WAIT = `
  link=$1; shift
  stdbuf -oL notify-send --print-id --action=default=Open --expire-time=0 --app-name=agentrt "$@" | {
    read -r id; echo "$id"
    read -r action && [ "$action" = default ] && exec xdg-open "$link" >/dev/null 2>&1
  }`;

const identity = (): Pick<Channel, 'key' | 'label'> => ({
  key: `desktop ${sha256(`${hostname()} ${process.getuid?.()}`)}`,
  label: 'desktop',
});

/** Without our own variables, whose secrets a browser should not inherit. */
const environment = (): NodeJS.ProcessEnv =>
  Object.fromEntries(Object.entries(process.env).filter(([name]) => !name.startsWith('AGENTRT_')));

const MAX_SAID_CHARACTERS = 300;

async function run(program: string, args: string[]): Promise<string> {
  try {
    return (await promisify(execFile)(program, args, { timeout: TIMEOUT_MS, env: environment() })).stdout;
  } catch (cause) {
    const said = oneLine((cause as { stderr?: string }).stderr || messageOf(cause), MAX_SAID_CHARACTERS);
    throw new Error(codeOf(cause) === 'ENOENT' ? `${program} is not installed` : `${program} failed: ${said}`, {
      cause,
    });
  }
}

function callBus(name: string, method: string, ...args: string[]): Promise<string> {
  const path = `/${name.replaceAll('.', '/')}`;
  return run('gdbus', [
    'call',
    '--session',
    '--dest',
    name,
    '--object-path',
    path,
    '--method',
    `${name}.${method}`,
    ...args,
  ]);
}

/** Stands for the running notification daemon. Another one gives the same ids to other programs' notices. */
async function daemonNow(): Promise<string> {
  await callBus(SERVICE, 'GetServerInformation');
  return sha256((await callBus(BUS, 'GetId')) + (await callBus(BUS, 'GetNameOwner', SERVICE)));
}

async function showOnLinux({ title, body, link }: Notice, urgency: string): Promise<string> {
  const daemon = await daemonNow();
  // The names go in the title, since a body is read as markup.
  const child = spawn('/bin/sh', ['-c', SHOW_AND_WAIT, 'sh', link, `--urgency=${urgency}`, '--', title, body], {
    detached: true,
    stdio: ['ignore', 'pipe', 'pipe'],
    env: environment(),
  });
  const said = text(child.stderr).catch(() => '');
  try {
    await once(child, 'spawn');
    const id = Number(await once(child.stdout, 'data', { signal: AbortSignal.timeout(TIMEOUT_MS) }));
    if (id > 0) return `${daemon} ${id}`;
    throw new Error(`notify-send failed: ${oneLine(await said, MAX_SAID_CHARACTERS)}`);
  } finally {
    child.stdout.destroy();
    child.stderr.destroy();
    child.unref();
  }
}

async function withdrawOnLinux(handle: string | null): Promise<void> {
  const [, daemon, id] = /^(\w+) (\d+)$/.exec(handle ?? '') ?? [];
  if (id === undefined || daemon !== (await daemonNow())) return;
  // A daemon may answer with an error if the notice was dismissed already.
  await callBus(SERVICE, 'CloseNotification', id).catch(() => {});
}

export const linuxChannel = (): Channel => ({
  ...identity(),
  show: (notice) => showOnLinux(notice, notice.isUrgent ? 'critical' : 'normal'),
  async update(notice, handle) {
    await withdrawOnLinux(handle);
    return showOnLinux(notice, 'low');
  },
  withdraw: (_, handle) => withdrawOnLinux(handle),
});

/** The texts are the script's arguments, and no part of it. The first is ours, so that none is taken for an option. */
async function showOnMac({ title, body }: Notice): Promise<string> {
  const script = ['on run argv', 'display notification (item 1 of argv) with title (item 2 of argv)', 'end run'];
  await run('osascript', [...script.flatMap((line) => ['-e', line]), body, title]);
  return 'shown';
}

/** `osascript` can neither give a notice a link nor take it back. */
export const macChannel = (): Channel => ({
  ...identity(),
  show: showOnMac,
  update: async (_, handle) => handle,
  withdraw: async () => {},
});
