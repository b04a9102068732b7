import { join, relative } from 'node:path';
import { sanitize } from '../../core/index.ts';
import { HOSTS, loadSetup, type Host, type Setting } from '../../integrations/hook/index.ts';
import { nearestProject } from '../../project/index.ts';
import { ignoreState } from '../ask/init.ts';
import { answeredAbout, notOneOf, parseArguments, print, UsageError } from '../shared/index.ts';
import { DEFAULT_AGENT, HELP, holdSecondsOf } from './common.ts';

type Place = Omit<Setting, 'agent'>;

const line = (label: string, text: string): void => print(sanitize(`${label.padEnd(9)}${text}`));
const report = ([verb, path]: readonly [string, string]): void => line(verb, relative('.', path));

function hostNamed(typed: string | undefined): Host {
  const host = HOSTS.find(({ name }) => name === typed?.toLowerCase());
  if (host) return host;
  const names = HOSTS.map(({ name }) => name);
  throw notOneOf(names, typed, 'coding CLI');
}

async function install(place: Place, flags: { agent?: string; hold?: number }): Promise<number> {
  const setup = await loadSetup();
  const earlier = setup.installedFlags(place);
  const agent = flags.agent ?? earlier?.agent ?? DEFAULT_AGENT;
  if (!/^\w[\w.-]*$/.test(agent)) throw new UsageError('--agent takes a name of letters, digits, _ . and -');
  (await setup.install({ ...place, agent }, holdSecondsOf(flags.hold ?? earlier?.holdSeconds))).forEach(report);
  report([ignoreState(place.project) ? 'updated' : 'kept', join(place.project.root, '.gitignore')]);
  for (const { level, text } of (await setup.examine(place)) ?? []) {
    if (level === 'off' || level === 'warning') line(level === 'off' ? 'to do' : 'note', text);
  }
  print(`\n${setup.STARTING[place.host.name]}\nDecide the calls that wait with: agentrt web`);
  return 0;
}

async function doctor(places: readonly Place[]): Promise<number> {
  const { examine, STARTING } = await loadSetup();
  const levels: string[] = [];
  for (const place of places) {
    const findings = await examine(place);
    if (!findings) continue;
    print(place.host.title);
    for (const { level, text } of findings) line(level, text);
    print(`${STARTING[place.host.name]}\n`);
    levels.push(...findings.map(({ level }) => level));
  }
  const names = places.map(({ host }) => host.name).join('|');
  if (levels.length === 0) line('off', `the hook is not installed in this project; run: agentrt-hook install ${names}`);
  return levels.length === 0 || levels.includes('off') ? 1 : 0;
}

export async function setUp(command: string, argv: string[], program: Setting['program']): Promise<number> {
  const { flags, words } = parseArguments(argv, { agent: 'text', hold: 'count' });
  if (answeredAbout(flags, HELP)) return 0;
  const project = nearestProject();
  const places = (words.length > 0 ? words.map(hostNamed) : HOSTS).map((host) => ({ host, project, program }));
  if (command === 'doctor') return doctor(places);
  if (command === 'install') {
    if (words.length > 1) throw new UsageError('install takes one coding CLI at a time');
    return install({ host: hostNamed(words[0]), project, program }, flags);
  }
  const { uninstall } = await loadSetup();
  const changes = [];
  for (const place of places) changes.push(...(await uninstall(place)));
  changes.forEach(report);
  print(
    changes.length > 0
      ? 'Your AGENT.md and the record of past calls are kept.'
      : 'The hook is not installed in this project.',
  );
  return 0;
}
