// The main job from end to end, with the built commands: ask an agent, approve its action, prove what happened.
import { spawn, spawnSync } from 'node:child_process';
import { readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';

const AGENT = 'guide';
const DB = '.agentrt/runs.db';
const question = process.argv.slice(2).join(' ') || 'What happens when a process is killed during a side effect?';

process.chdir(join(import.meta.dirname, '..'));
// The demonstration is the same whatever team, database or model this shell is set up for.
const env = Object.fromEntries(
  Object.entries(process.env).filter(([name]) => !/^(AGENTS_DIR|AGENTRT_DB|ASK_\w+)$/.test(name)),
);
const isAttended = Boolean(process.stdin.isTTY && process.stderr.isTTY);

const say = (text) => console.log(`\n== ${text}\n`);

function agentrt(...args) {
  console.log(`$ agentrt -db ${DB} ${args.join(' ')}`);
  const { status, stdout, stderr } = spawnSync(process.execPath, ['dist/bin/agentrt.cjs', '-db', DB, ...args], {
    env,
    encoding: 'utf8',
  });
  // A decision prints its approval again, which has just been shown.
  process.stdout.write(stdout.replace(/^[^]*^----- end of approval .*\n/m, ''));
  if (status === 0) return;
  process.stderr.write(stderr);
  process.exit(status ?? 1);
}

function notes() {
  try {
    return readdirSync('notes');
  } catch {
    return [];
  }
}

/**
 * Unattended, `ask` prints the command that decides, and waits. This does what a person would: it runs that command.
 */
function approveWhenAsked(stderr) {
  let ids;
  createInterface({ input: stderr }).on('line', (line) => {
    console.error(line);
    ids = /^decide with: .* approve (\w+) -approval (\w+)$/.exec(line)?.slice(1) ?? ids;
    if (line !== 'Waiting for a decision.') return;
    say('Nobody is at a terminal, so this script is approving for the demonstration.');
    agentrt('approve', ids[0], '-approval', ids[1], '-by', 'demonstration', '-yes');
    console.log();
  });
}

say(`Asking the agent "${AGENT}". It reads this repository's docs, and needs approval to file its note.`);
console.log(`$ ask ${AGENT} ${JSON.stringify(question)}`);
const before = notes();
const ask = spawn(process.execPath, ['dist/bin/ask.cjs', '--', AGENT, question], {
  env,
  stdio: ['ignore', 'pipe', isAttended ? 2 : 'pipe'],
});
if (!isAttended) approveWhenAsked(ask.stderr);
ask.stdout.pipe(process.stdout);
const code = await new Promise((resolve) => ask.on('close', resolve));
// 1 is an outcome too: no passage matched, or the person said stop.
if (code !== 0 && code !== 1) process.exit(code ?? 1);

const filed = notes().filter((name) => !before.includes(name));
say(
  filed.length > 0
    ? `The note was written once, after the decision: notes/${filed.join(', notes/')}`
    : 'No note was written.',
);
const { run_id: runId } = JSON.parse(readFileSync('shared/messages/events.jsonl', 'utf8').trimEnd().split('\n').at(-1));
console.log('Every step is on a hash-chained log:\n');
agentrt('verify');
say('Next');
console.log(`npm run tour    (the inbox in a browser, with a morning of approvals to decide)
npm start -- "another question"
node dist/bin/agentrt.cjs -db ${DB} show ${runId.slice(0, 12)}    (the steps of this run)
docs/guides/team.md    (a team of your own, with a real model)`);
