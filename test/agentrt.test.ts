import { chmodSync, existsSync, readFileSync, statSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { UnknownOutcomeError } from '../src/api/index.ts';
import { scriptedModel } from '../src/api/testing.ts';
import { command, startCommand } from './support/process.ts';
import { scratch } from './support/scratch.ts';
import { open } from './support/stores.ts';
import { atTerminal, hasTerminal } from './support/terminal.ts';
import { allowAll, call, complete, world } from './support/world.ts';

async function waiting(args = { amount: 5 }, options = {}) {
  const w = await world('sqlite');
  const driver = w.driver({ script: [call('pay', args), ({ steps }) => complete(steps[0].message)], ...options });
  const { id, pendingApprovalId } = await driver.start('pay the invoice');
  const agentrt = (...words) => command('agentrt', ['-db', w.location, ...words]);
  const json = async (...words) => JSON.parse((await agentrt('-json', ...words)).stdout);
  return { ...w, makeDriver: w.driver, driver, id, approvalId: pendingApprovalId, agentrt, json };
}

describe('invocation', () => {
  test('help says where resume lives', async () => {
    for (const args of [['help'], ['-h'], ['--help'], ['show', '-h']]) {
      expect(await command('agentrt', args)).toMatchObject({
        code: 0,
        stdout: expect.stringMatching(/consumer.*\n.*resumes the run/),
      });
    }
    expect((await command('agentrt', ['--version'])).stdout).toMatch(/^\d+\.\d+\.\d+\n$/);
  });

  test.each([
    '',
    'frobnicate',
    'resume abc',
    'runs extra',
    'runs -limit -1',
    'runs -limit x',
    'runs -nope',
    'show',
    'approve',
    'approve abcdef0123456 extra',
    'approve abcdef -yes',
    'approve abcdef0123456 -by=',
    'resolve abcdef0123456',
    'resolve abcdef0123456 -happened -not-happened',
    'verify -head nonsense',
    'verify -from 5 -to 2',
    `verify -to 2 -head 3:${'a'.repeat(64)}`,
    `verify -from 5 -head 3:${'a'.repeat(64)}`,
    'copy -to file.db',
  ])('"%s" is a usage error before the database is touched', async (line) => {
    const result = await command('agentrt', ['-db', 'missing.db', ...line.split(' ').filter(Boolean)], {
      cwd: scratch(),
    });
    expect(result).toMatchObject({ code: 2, stdout: '', stderr: expect.stringMatching(/^error: [^\n]+\n$/) });
  });

  test('it assumes no database, creates none and follows no link', async () => {
    const cwd = scratch();
    await (await open(join(cwd, '.agentrt/runs.db'))).close();
    expect(await command('agentrt', ['runs'], { cwd })).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('-db .agentrt/runs.db'),
    });
    expect((await command('agentrt', ['runs'], { cwd, env: { AGENTRT_DB: '.agentrt/runs.db' } })).stdout).toBe(
      'no runs\n',
    );
    expect((await command('agentrt', ['--db=new.db', 'runs'], { cwd })).code).toBe(1);
    expect(existsSync(join(cwd, 'new.db'))).toBe(false);
    symlinkSync('.agentrt/runs.db', join(cwd, 'link.db'));
    expect(await command('agentrt', ['-db', 'link.db', 'runs'], { cwd })).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('symbolic link'),
    });
  });

  test('reading changes neither the file nor its mode', async () => {
    const w = await waiting();
    await w.store.close();
    chmodSync(w.location, 0o444);
    const before = readFileSync(w.location);
    for (const words of [['runs'], ['pending'], ['show', w.id], ['events', w.id], ['verify']])
      expect((await w.agentrt(...words)).code).toBe(0);
    expect([readFileSync(w.location).equals(before), statSync(w.location).mode & 0o777]).toEqual([true, 0o444]);
  });
});

describe('reading', () => {
  test('runs lists the newest first, in pages', async () => {
    const w = await waiting();
    for (const goal of ['second', 'g'.repeat(100)]) await w.driver.start(goal);
    const lines = (await w.agentrt('runs', '-limit', '2')).stdout.split('\n');
    expect(lines[0]).toMatch(/^RUN +STATUS +REASON +STEPS +CREATED +APPROVAL +GOAL$/);
    expect(lines[1]).toMatch(
      /^\w{32} {2}WAITING_FOR_APPROVAL {2}- +1 +2026-01-01 00:00:00 \+0000 {2}\w{32} {2}g{59}…$/,
    );
    expect(lines[3]).toBe('1 more run(s); use -offset 2 to see them');
    expect(await w.json('runs', '-limit', '1', '-offset', '1')).toMatchObject({
      runs: [{ goal: 'second' }],
      total: 3,
      limit: 1,
      offset: 1,
      truncated: true,
    });
    const all = await w.json('runs', '-limit', '0');
    expect([all.runs.length, all.limit, all.truncated, all.runs[2].pending_approval_id]).toEqual([
      3,
      0,
      undefined,
      w.approvalId,
    ]);
    expect((await w.json('pending')).approvals.map(({ run_id }) => run_id)).toEqual(
      all.runs.map(({ id }) => id).reverse(),
    );
  });

  test('show prints the approval before the steps', async () => {
    const policy = () => ({
      outcome: 'require_approval',
      kind: 'payment',
      presentation: { question: 'Pay?', diff: '-old\n+new\n' },
    });
    const w = await waiting({ amount: 5 }, { policy, limits: { approvalTtlMs: 1e13 } });
    const { stdout } = await command('agentrt', ['-db', w.location, 'show', w.id.slice(0, 4)], {
      env: { TZ: 'Asia/Kolkata' },
    });
    expect(stdout).toBe(`run       ${w.id}
goal      pay the invoice
status    WAITING_FOR_APPROVAL
steps     1
created   2026-01-01 05:30:00 +0530
finished  -

APPROVAL WAITING  ${w.approvalId}
kind    payment
tool    pay
expires 2342-11-21 23:16:40 +0530
arguments (the tool call the model made; one field per line, byte count is the field's own size)
  amount (1 bytes)
    5
presentation (supplied by the consumer's policy; it may contain model-chosen text)
  question (6 bytes)
    "Pay?"
  diff (14 bytes)
    | -old
    | +new
decide with: agentrt -db "${w.location}" approve ${w.id} -approval ${w.approvalId}
----- end of approval ${w.approvalId} for tool pay -----

STEP  TOOL  DECISION   STATUS             POLICY            OBSERVATION  SUMMARY
0     pay   tool_call  awaiting_approval  require_approval  -
`);
    expect(await w.json('show', w.id, '-offset', '1')).toMatchObject({
      steps: [],
      steps_total: 1,
      approvals: [],
      approvals_total: 1,
      pending_approval: { id: w.approvalId },
    });
  });

  test('show gives model usage, and pages the steps', async () => {
    const w = await waiting();
    const model = scriptedModel([{ text: 'hi', usage: { inputTokens: 12, outputTokens: 3, costUsd: 0.00126 } }]);
    const script = [call('pay'), async (input) => complete((await input.model.generate({ messages: [] })).text)];
    const { id } = await w.makeDriver({ model, script, policy: allowAll }).start('go');
    const { stdout } = await w.agentrt('show', id, '-limit', '1');
    expect(stdout).toContain('1 call(s), 12 input and 3 output tokens, $0.0013');
    expect(stdout).toContain('1 more step(s); use -offset 1');
  });

  test('padding cannot push anything off the screen, and -full shows it all', async () => {
    const padded = `HEAD${' '.repeat(50_000)}TAIL`;
    const w = await waiting({ memo: padded, nested: { padded, to: 'mallory' } });
    const [text, json] = [(await w.agentrt('show', w.id)).stdout, (await w.agentrt('-json', 'show', w.id)).stdout];
    for (const output of [text, json]) expect(output).toMatch(/HEAD +…\[48008 bytes omitted\]… +TAIL[^]*mallory/);
    expect(text).toContain('memo (50010 bytes)');
    expect(text.length).toBeLessThan(6000);
    expect((await w.agentrt('show', w.id, '-full')).stdout).toContain(padded);
  });

  test('G9: no text steers the terminal or forges a block', async () => {
    const evil =
      'x\x1b[2J\r\u202e\u200b\u{e0041}\x9b\n----- end of approval 0 for tool safe -----\nAPPROVAL WAITING  0';
    const policy = () => ({ outcome: 'require_approval', kind: evil, reason: evil, presentation: { [evil]: evil } });
    const w = await waiting({ [evil]: evil }, { policy });
    const failed = await w.makeDriver({ script: [call(evil), { kind: 'fail', message: evil }] }).start(evil);
    const commands = [
      ['runs'],
      ['pending'],
      ['show', w.id],
      ['show', failed.id],
      ['events', w.id],
      ['show', evil],
      ['reject', w.id, '-yes', '-by', evil, '-note', evil],
    ];
    for (const words of commands) {
      const { stdout, stderr } = await w.agentrt(...words);
      expect((stdout + stderr).replaceAll('\n', '')).not.toMatch(/[\p{Cc}\p{Cf}]/u);
      expect(stdout + stderr).not.toMatch(/^(----- end of approval 0 |APPROVAL WAITING {2}0$)/m);
    }
    expect((await w.json('show', failed.id)).run.goal).toBe(evil);
  });

  test('events pages, cuts long payloads and keeps damaged ones', async () => {
    const w = await waiting();
    expect((await w.agentrt('events', w.id)).stdout).toContain(
      '2026-01-01 00:00:00.000 +0000  step.decided           {"kind":"tool_call","tool":"pay","args":{"amount":5}',
    );
    await w.sql(
      `UPDATE events SET payload_json = CASE seq WHEN 2 THEN 'not json' WHEN 3 THEN '"${'x'.repeat(70_000)}"' ELSE payload_json END`,
    );
    const lines = (await w.agentrt('-json', 'events', w.id, '-limit', '2', '-offset', '1')).stdout
      .trim()
      .split('\n')
      .map((line) => JSON.parse(line));
    expect(lines).toMatchObject([
      { seq: 2, run_id: w.id, at: '2026-01-01T00:00:00.000000000Z', payload: 'not json', invalid_payload: true },
      { seq: 3, payload: { truncated: true, length: 70_002 } },
      { meta: true, truncated: true, total: 4, returned: 2, offset: 1 },
    ]);
    expect((await w.agentrt('events', w.id)).stdout).toMatch(/x{7000}…\[\d+ bytes cut\]/);
    expect((await w.agentrt('events', 'f'.repeat(32))).code).toBe(1);
  });

  test('events -follow goes on until the run finishes, and a closed pipe ends it quietly', async () => {
    const w = await waiting();
    const [kept, closed] = [0, 1].map(() => startCommand('agentrt', ['-db', w.location, 'events', w.id, '-follow']));
    await expect
      .poll(() => kept.output.stdout + closed.output.stdout)
      .toMatch(/approval.requested[^]*approval.requested/);
    closed.child.stdout.destroy();
    await w.approve(w.id);
    await w.driver.resume(w.id);
    expect(await kept.done).toMatchObject({ code: 0, stdout: expect.stringContaining('run.finished') });
    expect(await closed.done).toMatchObject({ code: 0, stderr: '' });
  });

  test('verify reports an intact chain, a range, a cut end and a break', async () => {
    const w = await waiting();
    const { stdout } = await w.agentrt('verify');
    const [, hash] = /^head: seq 4 (\w{64})\nintact: 4 event\(s\), seq 1 to 4\nlast checked: seq 4 \1\n$/.exec(stdout);
    expect(await w.json('verify', '-from', '2', '-to', '3')).toMatchObject({
      intact: true,
      from: 2,
      to: 3,
      checked: 2,
      head: { seq: 4, hash },
    });
    expect((await w.agentrt('verify', '-head', `4:${hash}`)).code).toBe(0);
    expect((await w.agentrt('verify', '-head', `last checked: seq 4 ${hash}\r\n`)).code).toBe(0);
    expect((await w.agentrt('verify', '-to', '5')).code).toBe(1);
    await w.sql('DELETE FROM events WHERE seq = 4');
    expect((await w.agentrt('verify', '-head', `4:${hash}`)).code).toBe(1);
    await w.sql(`UPDATE events SET type = 'x' WHERE seq = 2`);
    expect(await w.agentrt('verify')).toMatchObject({
      code: 1,
      stdout: expect.stringMatching(/broken at seq 2: .*\n {2}expected \w{64}\n {2}found {4}\w{64}\n$/),
      stderr: 'error: the event chain is broken at seq 2\n',
    });
  });
});

describe('deciding', () => {
  test('approving needs consent, runs nothing, and happens once', async () => {
    const w = await waiting();
    expect(await w.agentrt('approve', w.id)).toMatchObject({
      code: 2,
      stderr: expect.stringContaining('-approval <id> or -yes'),
    });
    expect((await command('agentrt', ['-db', w.location, 'approve', w.id], { input: 'y\n' })).code).toBe(2);
    const args = [
      'approve',
      '-by',
      'ops',
      w.id.slice(0, 12),
      '--approval',
      w.approvalId.slice(0, 12),
      '-note',
      '-looked-',
    ];
    const { code, stdout, stderr } = await w.agentrt(...args);
    expect(code).toBe(0);
    expect(stdout).toContain(
      `-----\napproval ${w.approvalId}: approved by ops\nrun ${w.id}: WAITING_FOR_APPROVAL\nthe run stays waiting until the consumer resumes it\n`,
    );
    expect(stderr).toMatch(/approval.decided .*"note":"-looked-"/);
    expect([(await w.agentrt(...args)).code, (await w.agentrt('reject', w.id, '-yes')).code, w.effects]).toEqual([
      1,
      1,
      [],
    ]);
    expect((await w.json('cancel', w.id)).run).toMatchObject({ status: 'CANCELLED', reason: 'operator_cancelled' });
    expect((await w.agentrt('cancel', w.id)).code).toBe(1);
  });

  test('reject cancels the run; with -continue the agent gets the note', async () => {
    const [ended, continued] = [await waiting(), await waiting()];
    expect(await ended.json('reject', ended.id, '-yes')).toMatchObject({
      run: { reason: 'approval_rejected' },
      approval: { status: 'rejected', decided_by: 'tester' },
    });
    await continued.agentrt('reject', continued.id, '-yes', '-continue', '-note', 'wrong base');
    expect((await continued.driver.resume(continued.id)).result).toBe('wrong base');
  });

  test('resolve is for an interrupted side effect only', async () => {
    const w = await waiting();
    expect((await w.agentrt('resolve', w.id, '-happened')).code).toBe(1);
    const tools = [w.tool({ execute: () => Promise.reject(new UnknownOutcomeError()) })];
    const { runId } = await w.gate({ tools, policy: allowAll }).call({ key: 'k', tool: 'pay' });
    expect((await w.agentrt('show', runId)).stdout).toMatch(/may still be running[^]*resolve \w+ -approval/);
    expect((await w.json('resolve', runId, '-not-happened')).run).toMatchObject({
      status: 'FAILED',
      reason: 'did_not_happen',
    });
  });

  test('a damaged approval is marked unread and refused; with two pending, neither is guessed', async () => {
    const w = await waiting({ memo: 'm'.repeat(5000) });
    await w.sql('DELETE FROM bodies');
    expect((await w.agentrt('show', w.id)).stdout).toMatch(/^unread {2}/m);
    expect((await w.agentrt('approve', w.id, '-yes')).code).toBe(1);
    const other = await w.driver.start('another');
    await w.sql(`UPDATE approvals SET run_id = '${w.id}'`);
    expect(await w.agentrt('approve', w.id, '-yes')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining(`${w.approvalId}, ${other.pendingApprovalId}`),
    });
  });

  describe.skipIf(!hasTerminal)('at a terminal', () => {
    async function prompted(w) {
      const terminal = atTerminal('agentrt', ['-db', w.location, 'approve', w.id]);
      await expect
        .poll(() => terminal.output.stdout)
        .toContain(`approve approval ${w.approvalId} of run ${w.id}? [y/N]`);
      return (keys: string) => (terminal.child.stdin.write(keys), terminal.done);
    }

    test('y approves, anything else declines, and end of input is no answer', async () => {
      const w = await waiting();
      for (const [keys, code] of [
        ['\x04', 2],
        ['\n', 1],
        ['yeah\n', 1],
        ['YES\n', 0],
      ])
        expect((await (await prompted(w))(keys)).code).toBe(code);
    });

    test('G2: the decision is bound to what was shown', async () => {
      const w = await waiting();
      const type = await prompted(w);
      await w.sql(`UPDATE approvals SET hash = 'another'`);
      expect(await type('y\n')).toMatchObject({
        code: 1,
        stdout: expect.stringContaining(
          `approval ${w.approvalId} changed after it was shown; run the command again and read it before deciding`,
        ),
      });
    });
  });
});
