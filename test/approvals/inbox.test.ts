// `agentrt inbox` and `show -step`. The interactive tests run on a real pseudo-terminal.
import { execFileSync } from 'node:child_process';
import { stripVTControlCharacters } from 'node:util';
import { describe, expect, test } from 'vitest';
import { UnknownOutcomeError } from '../../src/api/index.ts';
import { listGrants, listPending, pause, prune } from '../../src/operator/index.ts';
import { onEachStore } from '../support/stores.ts';
import { agentFile, script, team, write, WRITER } from '../support/team.ts';
import { atTerminal, hasTerminal } from '../support/terminal.ts';
import { call, complete } from '../support/world.ts';
import { hasSsh, newKey, office, publicLine, sshEnv } from './office.ts';

async function desk(kind = 'sqlite', named = false) {
  const o = await office(kind, { named });
  o.clock.jump(Date.now() - o.clock.now());
  const lost = { tools: [o.refund({ execute: () => Promise.reject(new UnknownOutcomeError('no answer')) })] };
  return {
    ...o,
    sendInDoubt: (usd: number) => o.send(usd, lost),
    waiting: async () => (await listPending(o.store)).approvals.map(({ args }) => args.usd),
  };
}

/** Starts the inbox. The shell around it names the terminal, and prints its settings before and after. */
function openInbox({ location }, { flags = [], env = {}, size = 'cols 80 rows 24' } = {}) {
  const around = (command: string) =>
    `/bin/stty ${size}; /usr/bin/tty; /bin/stty -g; /bin/sh -c 'echo pid $$; exec "$@"' sh ${command}; echo exit $?; /bin/stty -g`;
  const options = { env: { TERM: 'xterm', ...sshEnv, ...env } };
  const { child, output, done } = atTerminal('agentrt', ['-db', location, 'inbox', ...flags], options, around);
  const frames = () =>
    output.stdout
      .split('\x1b[H')
      .slice(1)
      .filter((frame) => frame.includes('\x1b[J'));
  const screen = () => stripVTControlCharacters(frames().at(-1)?.split('\x1b[J')[0] ?? '').replaceAll('\r', '');
  const shows = (text: string | RegExp) => expect.poll(screen).toMatch(text);
  return {
    output,
    screen,
    shows,
    type: (keys: string) => child.stdin.write(keys),
    /** Types, and waits for what that leads to. */
    press: (keys: string, text: string | RegExp) => (child.stdin.write(keys), shows(text)),
    resize: (...to: string[]) => execFileSync('/bin/stty', ['-F', /\/dev\/\S+/.exec(output.stdout)[0], ...to]),
    kill: (signal: string) => process.kill(Number(/pid (\d+)/.exec(output.stdout)[1]), signal),
    /** Waits for its end, checks that the terminal is as it was, and gives what was printed last. */
    async ended(code = 0) {
      const { stdout } = await done;
      const [before, after] = stdout.match(/\w+(:\w+){20,}/g);
      const last = stdout.slice(stdout.lastIndexOf('\x1b[?'));
      expect([after, last.slice(0, 8)]).toEqual([before, '\x1b[?1049l']);
      expect(last).toContain(`exit ${code}`);
      return last;
    },
  };
}

onEachStore('the inbox as a list', (kind) => {
  test('is one line an approval, with doubt first, and takes the filters', async () => {
    const o = await desk(kind);
    expect((await o.agentrt('inbox')).stdout).toBe('nothing waits\n');
    o.clock.jump(-2.5 * 3_600_000);
    const old = await o.send({ usd: 800, order: 'A-2\x1b[2J' }, { name: 'shop' });
    o.clock.jump(3_600_000);
    const inDoubt = await o.sendInDoubt(5);
    expect((await o.agentrt('inbox')).stdout).toBe(`RUN           WAITED  CALL
${inDoubt.runId.slice(0, 12)}  1h      IN DOUBT: default was cut off trying to call refund usd=5
${old.runId.slice(0, 12)}  2h      shop wants to call refund usd=800 order='A-2\\x1b[2J'
`);
    const listed = async (...flags: string[]) =>
      JSON.parse((await o.agentrt('inbox', '-json', ...flags)).stdout).items.map(({ run_id }) => run_id);
    expect(await listed('-owner', 'shop')).toEqual([old.runId]);
    expect(await listed('-status', 'in_doubt')).toEqual([inDoubt.runId]);
    expect(await listed('-offset', '1')).toEqual([old.runId]);
    expect((await o.agentrt('inbox', '-limit', '1')).stdout).toContain('1 more approval(s); use -offset 1');
    expect((await o.agentrt('inbox', '-tool', 'other')).stdout).toBe('nothing that fits the filters waits\n');
  });
});

describe('show -step', () => {
  test('prints a whole step, masked, with text that stays text', async () => {
    const o = await desk();
    const long = 'x'.repeat(100_000);
    const execute = ({ card }) => ({ text: `paid ${card}\n\x1b[2J\tstatus  forged`, long });
    const tools = [o.refund({ sensitive: ['card'], execute })];
    const script = [call('refund', { usd: 1, card: '4000123' }), complete('all done')];
    const { id } = await o.driver({ tools, script }).start('refund');
    const { stdout } = await o.agentrt('show', id, '-step', '0');
    expect(stdout.slice(stdout.indexOf('arguments'))).toBe(`arguments
  usd   1
  card  [sensitive]
result
  text
    | paid [sensitive]
    | \\x1b[2J\tstatus  forged
  long  ${long}
`);
    const json = (await o.agentrt('show', id, '-step', '0', '-json')).stdout;
    expect([JSON.parse(json).step.result.long, json.includes('4000123')]).toEqual([long, false]);
    expect((await o.agentrt('show', id, '-step', '1')).stdout).toContain('result\n  | all done');
    expect(await o.agentrt('show', id, '-step', '2')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('its steps are 0 to 1'),
    });
    await prune(o.store, { before: new Date(o.clock.now() + 1), by: 'ann' });
    expect((await o.agentrt('show', id, '-step', '0')).stdout).toMatch(/card {2}\[sensitive\]\nerased by prune\n$/);
  });

  test("leaves out a file tool's record for undoing", async () => {
    const { ask, agentrt } = team({ a: agentFile(`${WRITER}\nauto: [write_file]`) });
    const { run_id } = JSON.parse((await ask('a', script(write('out/x')), '--json')).stdout);
    const { step } = JSON.parse((await agentrt('show', run_id, '-step', '0', '-json')).stdout);
    expect([step.status, step.output]).toEqual(['done', undefined]);
  });
});

describe.skipIf(!hasTerminal)('the inbox at a terminal', () => {
  onEachStore('is live', (kind) => {
    test('as approvals come, lapse into doubt and are decided elsewhere', async () => {
      const o = await desk(kind);
      const ui = openInbox(o);
      await ui.shows('Nothing waits');
      const [first, second] = [await o.send(10), await o.send(20), await o.send(30)];
      await ui.shows('3 waiting');
      await ui.press('j', /^>.*usd=20$/m);
      await o.approve('ann', first.runId);
      await o.gate().begin({ key: 'lost', tool: 'refund', args: { usd: 1 } });
      await o.expireLeases();
      await ui.shows(/^3 waiting, 1 in doubt\n .*IN DOUBT.*\n>.*usd=20\n/);
      await ui.press('\r', 'y approve');
      await o.approve('bob', second.runId);
      await ui.shows('it no longer waits: it was approved by bob');
      expect(ui.screen()).not.toContain('y approve');
      await pause(o.store, { by: 'ann' });
      await ui.press('q', 'PAUSED');
      ui.type('q');
      await ui.ended();
    });
  });

  test('thirty approvals, two of them in doubt, are cleared in nine actions', async () => {
    const o = await desk();
    const sent = [];
    for (let usd = 10; usd < 38; usd++) sent.push(await o.send(usd));
    const doubts = [await o.sendInDoubt(1), await o.sendInDoubt(2)];
    const ui = openInbox(o, { size: 'cols 100 rows 40', flags: ['-by', 'ann'] });
    await ui.shows('30 waiting, 2 in doubt');
    await ui.press('*', '28 selected');
    await ui.press('\r', 'y approve all 28');
    await ui.press('y', /^2 waiting[^]*28 approved/);
    await ui.press('\r', 'It may already have happened');
    await ui.press('h\r', /^1 waiting/);
    await ui.press('\r', 'It may already have happened');
    await ui.press('dnot at the bank\r', /^0 waiting/);
    await ui.shows('Approved, but nothing is running to carry it out: refund');
    ui.type('q');
    expect((await ui.ended()).match(/: approved: /g)).toHaveLength(28);
    const outcomes = await Promise.all([...sent, ...doubts].map(({ again }) => again()));
    expect(outcomes.map(({ status }) => status)).toEqual([...Array(29).fill('done'), 'failed']);
    expect(o.paid()).toHaveLength(30);
  });

  test('rejects with a note, stops, amends, allows for a while, and runs a call in doubt again', async () => {
    const o = await desk();
    const script = [call('refund', { usd: 11 }), ({ steps }) => complete(steps[0].message)];
    const told = await o.driver({ script }).start('refund');
    const [stopped, amended, allowed] = [await o.send(22), await o.send(33), await o.send(44)];
    const inDoubt = await o.sendInDoubt(5);
    const ui = openInbox(o);
    const open = async (search: string) => {
      await ui.press(`/${search}\r`, `1 with "${search}"`);
      await ui.press('\r', 'q back');
    };
    await ui.shows('5 waiting');
    await open('usd=11');
    await ui.press('nno 漢字x\x7f!\r', '> rejected');
    expect((await o.driver({ script }).resume(told.id)).result).toBe('no 漢字!');
    await open('usd=22');
    await ui.press('s\r', 'rejected, and stopped');
    await open('usd=33');
    await ui.press('euds=1\r', 'did you mean usd?');
    await ui.press('eusd=30\r', 'usd: 33 becomes 30');
    await ui.press('y', 'amended and approved');
    await open('usd=44');
    await ui.press('a\r\r', /STANDING GRANT[^]*usd is 44/);
    await ui.press('a2h\rusd: {max: 50}\r', /STANDING GRANT[^]*usd is at most 50/);
    expect(await listGrants(o.store)).toEqual([]);
    await ui.press('y', 'with the standing grant');
    await open('doubt');
    await ui.press('yy', 'TWICE');
    await ui.press('\r', 'y run again');
    expect(await o.waiting()).toEqual([5]);
    await ui.press('yagain\r', /^0 waiting/);
    for (const { again } of [stopped, amended, allowed, inDoubt]) await again({});
    await o.send(50);
    expect(o.paid()).toEqual([5, 30, 44, 5, 50]);
  });

  test('nothing is approved before every row was shown, whatever is typed ahead, skipped or resized', async () => {
    const o = await desk();
    const letter = Array.from({ length: 70 }, (_, index) => `行 ${index} ${'字'.repeat(15)}`).join('\n');
    await o.send({ usd: 10, letter });
    await o.send(20);
    const ui = openInbox(o, { env: { NO_COLOR: '1' } });
    await ui.shows('2 waiting');
    await ui.press('j\ry', /usd +20/);
    await ui.press('q', '2 waiting');
    await ui.press('*\r', 'y approve all 2');
    await ui.press('yyyyyy', 'not approved');
    await ui.press('G', 'usd=20');
    await ui.press('y', /not approved[^]*$(?<!usd=20[^]*)/);
    ui.resize('cols', '10');
    await ui.shows('Too small');
    ui.resize('rows', '20', 'cols', '30');
    await ui.shows('行 0 ');
    let seen = ui.screen();
    while (/more rows/.test(ui.screen())) {
      const rowsLeft = /\d+ more rows/.exec(ui.screen())[0];
      await ui.press(' ', new RegExp(`^2 selected(?![^]*\\n${rowsLeft})`));
      seen += `\n${ui.screen()}`;
    }
    for (let index = 0; index < 70; index++) expect(seen).toContain(`行 ${index} `);
    expect(seen.split('\n').filter((row) => row.replace(/[行字]/g, '..').length >= 30)).toEqual([]);
    expect(await o.waiting()).toEqual([10, 20]);
    await ui.press('y', '2 approved');
    expect(ui.output.stdout).not.toMatch(/\[\d+m/);
  });

  test('a batch says so when its calls each fit a cap, but not together', async () => {
    const o = await desk();
    const caps = [{ tool: 'refund', sum: 'usd', max: 100, per: '1h' }];
    await o.send(60, { caps });
    expect((await o.agentrt('approve', '-all')).stderr).not.toContain('cap');
    await o.send(70, { caps });
    const ui = openInbox(o, { size: 'cols 200 rows 24' });
    await ui.shows('2 waiting');
    const warning = 'some would be denied. They add 130, and there is room for 100: ';
    await ui.press('*\r', warning);
    ui.type('\x03');
    await ui.ended();
    expect((await o.agentrt('approve', '-all')).stderr).toContain(warning);
    expect((await o.agentrt('reject', '-all', '-yes')).stderr).not.toContain('cap');
  });

  test('a batch shows in full what a line would cut or leave out', async () => {
    const o = await desk();
    await o.send({ usd: 10, memo: `${'a'.repeat(70)}END` });
    await o.send({ usd: 20, to: { iban: 'HIDDEN' } });
    await o.send({ usd: 30, cc: null });
    const ui = openInbox(o, { size: 'cols 200 rows 40' });
    await ui.shows('3 waiting');
    await ui.press('*\r', /aEND[^]*HIDDEN[^]*cc +null/);
  });

  test.skipIf(!hasSsh)('signs toward a quorum, and lends the terminal for a passphrase', async () => {
    const o = await desk('sqlite', true);
    const locked = newKey(o.folder, 'locked', ['-t', 'ed25519', '-a', '1', '-N', 'open sesame']);
    o.listOnly({ ...o.people, dee: { roles: ['lead'], ssh: [publicLine(locked)] } });
    const { runId, again } = await o.send(600);
    const ui = openInbox(o);
    await ui.shows('[0/2 signed]');
    await ui.press('\r', 'nobody has signed yet');
    await ui.press(`y${o.keys.eve}\r`, 'NOT decided: the key');
    ui.type(`y${locked}\r`);
    await expect.poll(() => ui.output.stdout).toContain('Enter passphrase');
    await ui.press('open sesame\r', /\[1\/2 signed\][^]*signed; 1 more must sign/);
    await o.approve('ann', runId);
    expect((await again()).status).toBe('done');
    ui.type('q');
    await ui.ended();
  });

  test.each(['ctrl-c', 'SIGTERM', 'SIGHUP', 'a failing database'])('restores the terminal after %s', async (ending) => {
    const o = await desk();
    await o.send(10);
    const ui = openInbox(o);
    await ui.shows('1 waiting');
    await ui.press('n', 'Note for the agent');
    if (ending === 'ctrl-c') ui.type('\x03');
    else if (ending.startsWith('SIG')) ui.kill(ending);
    else await o.sql('DROP TABLE pauses');
    const isFailure = ending.endsWith('database');
    expect((await ui.ended(Number(isFailure))).includes('error: ')).toBe(isFailure);
    expect(await o.waiting()).toEqual([10]);
  });

  test('lists and searches more approvals than one read or one batch takes', async () => {
    const o = await desk();
    await Promise.all(Array.from({ length: 1100 }, (_, index) => o.send(1000 + index)));
    const ui = openInbox(o);
    await ui.shows(/^1100 waiting/);
    await ui.press('*', /1000 selected[^]*at most 1000/);
    await ui.press('/usd=2099\r', /1 with "usd=2099"\n>.*usd=2099\n/);
  });
});
