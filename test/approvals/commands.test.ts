// The commands, as an approver uses them.
import { execFileSync, spawn } from 'node:child_process';
import { cpSync, existsSync, readFileSync, renameSync, rmSync, symlinkSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, onTestFinished, test } from 'vitest';
import { parse } from 'yaml';
import { rulesPolicy, UnknownOutcomeError } from '../../src/api/index.ts';
import { chainOnto, EMPTY_HEAD } from '../../src/core/index.ts';
import { exportLine } from '../../src/operator/index.ts';
import { command, commandPath, repository, start } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { onEachStore } from '../support/stores.ts';
import { atTerminal, hasTerminal } from '../support/terminal.ts';
import { hasSsh, newKey, office, publicLine, sshEnv } from './office.ts';

const jsonOf = async (running) => JSON.parse((await running).stdout);

/** Runs the shell example under a heading of the docs, with our commands on the PATH. */
function runExample(page: string, heading: string, cwd: string) {
  const [, lines] = /```sh\n([^]*?)```/.exec(readFileSync(join(repository, page), 'utf8').split(heading)[1]);
  const bin = scratch();
  for (const name of ['ask', 'agentrt'])
    writeFileSync(join(bin, name), `#!/bin/sh\nexec node '${commandPath(name)}' "$@"\n`, { mode: 0o755 });
  return start('/bin/sh', ['-ec', lines], { cwd, env: { PATH: `${bin}:${sshEnv.PATH}:/usr/bin:/bin`, TMPDIR: bin } })
    .done;
}

describe.skipIf(!hasSsh)('with named approvers', () => {
  test("the support team's example runs as the docs have it", async () => {
    const root = scratch();
    const isSource = (path: string) => !/(\.agentrt|refunds\.jsonl|inbox|approvers\.yaml)$/.test(path);
    cpSync(join(repository, 'examples/support'), join(root, 'examples/support'), { recursive: true, filter: isSource });
    symlinkSync(join(repository, 'node_modules'), join(root, 'node_modules'));
    const { code, stdout, stderr } = await runExample('docs/approvers.md', '## Try it', root);
    expect(code, stderr).toBe(0);
    expect(stdout).toMatch(
      /"refunded":20[^]*signed by ann; 1 more is missing[^]*"refunded":800[^]*820 is used[^]*approved by ann, bob/,
    );
    expect(readFileSync(join(root, 'examples/support/refunds.jsonl'), 'utf8')).toBe(
      '{"order":"A-1","usd":20}\n{"order":"A-2","usd":800}\n',
    );
  });

  test('`-by` alone approves nothing, and a key says who it is', async () => {
    const o = await office('sqlite');
    const { runId, again } = await o.send(800);
    expect(await o.agentrt('approve', runId, '-by', 'intern', '-yes')).toMatchObject({
      code: 1,
      stderr: expect.stringContaining('-key FILE'),
    });
    expect((await o.agentrt('approve', runId, '-by', 'ann', '-key', 'nowhere', '-yes')).stderr).toMatch(
      /cannot sign with .*nowhere/,
    );
    expect((await o.agentrt('approve', runId, '-key', o.keys.eve, '-yes')).stderr).toContain("is nobody's");
    rmSync(`${o.keys.ann}.pub`);
    const noSsh = await command('agentrt', ['-db', o.location, 'approve', runId, '-key', o.keys.ann, '-yes']);
    expect(noSsh.stderr).toContain('ssh-keygen is not installed');
    expect(await jsonOf(o.agentrt('approve', runId, '-key', o.keys.ann, '-yes', '-json'))).toMatchObject({
      missing: 1,
    });
    expect((await o.agentrt('pending')).stdout).toContain(
      'needs   2 approvers with the role lead; signed so far by ann',
    );
    const env = { ...sshEnv, AGENTRT_KEY: o.keys.bob };
    expect((await command('agentrt', ['-db', o.location, 'approve', runId, '-yes'], { env })).stdout).toContain(
      'approved by ann, bob',
    );
    expect((await again()).status).toBe('done');
  });

  test('a key that only ssh-agent holds can sign', async () => {
    const o = await office('sqlite');
    const env = { ...sshEnv, SSH_AUTH_SOCK: join(o.folder, 'socket') };
    const agent = spawn('ssh-agent', ['-D', '-a', env.SSH_AUTH_SOCK], { env });
    onTestFinished(() => void agent.kill());
    await expect.poll(() => existsSync(env.SSH_AUTH_SOCK)).toBe(true);
    await expect.poll(async () => (await start('ssh-add', [o.keys.ann], { env }).done).code).toBe(0);
    renameSync(o.keys.ann, join(o.folder, 'away'));
    const { runId, again } = await o.send(100);
    const signed = await command(
      'agentrt',
      ['-db', o.location, 'approve', runId, '-key', `${o.keys.ann}.pub`, '-yes'],
      { env },
    );
    expect([signed.code, (await again()).status]).toEqual([0, 'done']);
  });

  test.skipIf(!hasTerminal)('a passphrase is asked for at the terminal, after consent', async () => {
    const o = await office('sqlite');
    const key = newKey(o.folder, 'locked', ['-t', 'ed25519', '-N', 'open sesame']);
    o.listOnly({ dee: { roles: ['lead'], ssh: [publicLine(key)] } });
    const { runId, again } = await o.send(100);
    const { child, output, done } = atTerminal('agentrt', ['-db', o.location, 'approve', runId, '-key', key], {
      env: sshEnv,
    });
    for (const [prompt, typed] of [
      ['[y/N]', 'y\n'],
      ['passphrase', 'open sesame\n'],
    ]) {
      await expect.poll(() => output.stdout).toContain(prompt);
      child.stdin.write(typed);
    }
    expect([(await done).code, (await again()).status]).toEqual([0, 'done']);
  });

  describe('an auditor, with an export and the approvers file', () => {
    async function exported() {
      const o = await office('sqlite');
      const { runId, again } = await o.send(800);
      for (const name of ['ann', 'bob']) await o.approve(name, runId, { note: 'checked ✓' });
      await again();
      const write = async () => writeFileSync(join(o.folder, 'log.jsonl'), (await o.agentrt('export')).stdout);
      const audit = (...flags) =>
        command('agentrt', ['verify', '-export', 'log.jsonl', '-approvers', o.file, ...flags], { cwd: o.folder });
      await write();
      return { ...o, runId, write, audit };
    }

    /** Changes one type of event and makes the chain whole again, as a writer of the database could. */
    async function rewrite(o, type: string, from: string, to: string) {
      const events = await o.store.read.events(0, 1000);
      const changed = events.map((event) =>
        event.type === type ? { ...event, payloadJson: event.payloadJson.replace(from, to) } : event,
      );
      expect(changed).not.toEqual(events);
      writeFileSync(join(o.folder, 'log.jsonl'), chainOnto(EMPTY_HEAD, changed).map(exportLine).join(''));
    }

    test('learns who approved what', async () => {
      const o = await exported();
      expect(await o.audit()).toMatchObject({
        code: 0,
        stdout: expect.stringContaining('refund {"usd":800} approved by ann, bob'),
      });
      expect((await jsonOf(o.audit('-json'))).signatures).toMatchObject({
        signatures: 2,
        approved: [{ run_id: o.runId, by: ['ann', 'bob'] }],
      });
    });

    test('needs none of our code: stock ssh-keygen accepts the statement', async () => {
      const o = await exported();
      const { code, stdout } = await runExample('docs/formats.md', '### SSH keys', o.folder);
      expect([code, stdout]).toEqual([0, expect.stringContaining('Good "agentrt-decision" signature for ann')]);
      const altered = JSON.parse(readFileSync(join(o.folder, 'decision.json'), 'utf8')).statement.replace(
        'approve',
        'reject',
      );
      const check = '-Y verify -f allowed_signers -I ann -n agentrt-decision -s decision.sig'.split(' ');
      expect(() => execFileSync('ssh-keygen', check, { cwd: o.folder, input: altered, stdio: 'pipe' })).toThrow();
    });

    test.each([
      ['step.decided', '800', '80', 'is not that of the call in the log'],
      ['approval.requested', '"count":2', '"count":1', 'is not that of the call in the log'],
      ['approval.signed', '"by":"ann"', '"by":"cy"', 'made for another approval, answer or database'],
      ['approval.signed', '"signature"', '"other"', 'without the signatures of 2 approvers'],
      ['run.started', '"goal":"', '"goal":"another log ', 'made for another approval, answer or database'],
      ['step.tool_started', '"approval_id"', '"other"', 'ran with no approval'],
    ])('is not fooled by a log whose %s was rewritten (%s)', async (type, from, to, problem) => {
      const o = await exported();
      await rewrite(o, type, from, to);
      expect(await o.audit()).toMatchObject({ code: 1, stdout: expect.stringContaining(problem) });
    });

    test('finds a changed line, a call that nobody signed, and a signer who is in no version of the file', async () => {
      const o = await exported();
      cpSync(o.file, join(o.folder, 'earlier.yaml'));
      o.listOnly({ ann: o.people.ann });
      expect([(await o.audit()).code, (await o.audit('-approvers', 'earlier.yaml')).code]).toEqual([1, 0]);

      const unsigned = await o.send(20, { approvers: undefined });
      await o.approve('intern', unsigned.runId);
      await unsigned.again();
      await o.write();
      expect((await o.audit('-approvers', 'earlier.yaml')).stdout).toContain('which nobody signed');
      const log = join(o.folder, 'log.jsonl');
      writeFileSync(log, readFileSync(log, 'utf8').replace(/(usd\W+)800(?=})/, '$1 80'));
      expect((await o.audit()).stderr).toContain('line 2: the chain is broken');
      writeFileSync(log, '');
      expect((await o.audit()).stderr).toContain('holds no event');
    });
  });

  test('`approvers` edits the file, keeps its comments, and refuses what would not work', async () => {
    const cwd = scratch({
      'agents/approvers.yaml':
        '# Ask security first.\r\nVersion: 1\r\nApprovers:\r\n  Ann: { Roles: lead } # on call\r\n',
    });
    const [ann, bob] = ['ann', 'bob'].map((name) => newKey(cwd, name));
    const approvers = (...args) => command('agentrt', ['approvers', ...args], { cwd });
    for (let turn = 0; turn < 2; turn++)
      expect((await approvers('add', 'ann', '--ssh', `${ann}.pub`, '--role', 'finance')).code).toBe(0);
    expect((await approvers('add', 'bob', '--ssh', `${ann}.pub`)).stderr).toContain("is ann's too");
    expect((await approvers('add', 'bob', '--ssh', bob)).stderr).toContain('this is a private key');
    expect((await approvers('add', 'bob')).stderr).toContain('needs a key');
    await approvers('add', 'bob', '--ssh', publicLine(bob));
    await approvers('remove', 'BOB');
    const fingerprint = execFileSync('ssh-keygen', ['-lf', `${ann}.pub`], { encoding: 'utf8' }).split(' ')[1];
    expect((await jsonOf(approvers('-json'))).approvers).toEqual([
      { name: 'ann', roles: ['lead', 'finance'], keys: [fingerprint] },
    ]);
    expect(readFileSync(join(cwd, 'agents/approvers.yaml'), 'utf8')).toMatch(
      /^# Ask security first\.\r\n[^]*# on call/,
    );
  });
});

test('-set amends, and a slip in a name approves nothing', async () => {
  const o = await office('sqlite', { named: false });
  const { runId, again } = await o.send({ usd: 800, to: { city: 'a' }, tags: ['x'], order: 'A' });
  expect(await o.agentrt('approve', runId, '-set', 'uds=1', '-yes')).toMatchObject({
    code: 2,
    stderr: expect.stringContaining('did you mean usd?'),
  });
  expect((await o.agentrt('approve', runId, '-set', 'usd=$60', '-yes')).stderr).toContain('usd is a number');
  const settings = ['order=12345', 'usd=100', 'to.city=New York', 'tags.0=null', 'memo="7"'].flatMap((one) => [
    '-set',
    one,
  ]);
  expect((await o.agentrt('approve', runId, ...settings, '-yes')).stdout).toContain('AMEND  usd: 800 becomes 100');
  await again();
  expect(o.effects).toEqual([{ usd: 100, to: { city: 'New York' }, tags: [null], order: '12345', memo: '7' }]);
});

onEachStore('filters and batches', (kind) => {
  test('select what they name, one decision each, and never a call in doubt', async () => {
    const o = await office(kind, { named: false });
    const lost = await o.send(5, { tools: [o.refund({ execute: () => Promise.reject(new UnknownOutcomeError()) })] });
    const [a, b, other] = [await o.send(60), await o.send(70), await o.send(80, { name: 'agent/other' })];
    const totals = async (verb, ...filters) =>
      Promise.all(filters.map(async (flags) => (await jsonOf(o.agentrt(verb, '-json', ...flags.split(' ')))).total));
    const filters = ['-owner other', '-tool refund', '-tool pay', '-since 2000-01-01', '-since 2999-01-01'];
    expect(await totals('pending', ...filters, '-status in_doubt', '-status pending')).toEqual([1, 4, 0, 4, 0, 1, 3]);
    expect(await totals('runs', ...filters, '-status completed')).toEqual([1, 4, 0, 4, 0, 0]);

    expect((await o.agentrt('approve', '-all')).code).toBe(2);
    const batch = await jsonOf(o.agentrt('approve', '-all', '-owner', 'default', '-yes', '-json'));
    expect([batch.approvals.map(({ run_id: id }) => id), batch.in_doubt[0].run_id]).toEqual([
      [a.runId, b.runId],
      lost.runId,
    ]);
    expect((await o.agentrt('reject', '-all', '-yes')).code).toBe(0);
    const outcomes = await Promise.all([a, b, other, lost].map(({ again }) => again()));
    expect(outcomes.map(({ status }) => status)).toEqual(['done', 'done', 'rejected', 'pending']);
    expect(await o.sql(`SELECT seq FROM events WHERE type = 'approval.decided'`)).toHaveLength(3);
  });
});

test.skipIf(!hasTerminal)('G2: a batch leaves what arrived or changed after it was listed', async () => {
  const o = await office('sqlite', { named: false });
  const [kept, changed] = [await o.send(60), await o.send(70)];
  const { child, output, done } = atTerminal('agentrt', ['-db', o.location, 'approve', '-all']);
  await expect.poll(() => output.stdout).toContain('approve all 2 of these?');
  const late = await o.send(80);
  await o.approve('x', changed.runId);
  const revised = { tools: [o.refund({ revision: '2' })] };
  await changed.again(revised);
  child.stdin.write('y\n');
  expect((await done).code).toBe(1);
  expect([(await kept.again()).status, (await changed.again(revised)).status, (await late.again()).status]).toEqual([
    'done',
    'pending',
    'pending',
  ]);
});

test('grant shows its rule before it is saved; grants lists it, and revoke ends it', async () => {
  const o = await office('sqlite', { named: false });
  const { runId } = await o.send(60);
  expect(await o.agentrt('grant', runId, '-for', '1h')).toMatchObject({
    code: 2,
    stdout: expect.stringContaining('when usd is 60, with no other arguments'),
  });
  for (const wrong of [[], ['-for', '1h', '-when', 'usd: <100'], ['-for', '60'], ['-for', '1h', '-when', 'usd < 100']])
    expect((await o.agentrt('grant', runId, '-yes', ...wrong)).code).toBe(2);
  await o.agentrt('grant', runId, '-for', '1h', '-uses', '5', '-when', 'usd: {max: 100}', '-yes');
  expect((await o.send(100)).status).toBe('done');
  const { grants } = await jsonOf(o.agentrt('grants', '-json'));
  expect(grants).toMatchObject([{ used: 1, uses: 5, when: { usd: { max: 100 } } }]);
  expect((await o.agentrt('revoke', grants[0].id.slice(0, 12))).code).toBe(0);
  expect([(await o.send(100)).status, (await jsonOf(o.agentrt('grants', '-json'))).grants]).toEqual(['pending', []]);
});

test('suggest proposes rules that do what it says, names the rejected calls that they let through, and writes nothing', async () => {
  const o = await office('sqlite', { named: false });
  const decide = async (how, args, more?) => {
    const { runId } = await o.send(args, more);
    await (how === 'approve' ? o.approve('ann', runId) : o.reject(runId));
    return runId;
  };
  for (const usd of [10, 20, 30, 45, 400]) await decide('approve', { usd, currency: 'EUR', order_id: usd });
  await decide('reject', { usd: 300, currency: 'EUR' });
  const writer = { name: 'writer' };
  for (const name of 'abc') await decide('approve', { usd: 99, path: `docs/${name}.md` }, writer);
  const rejected = await decide('reject', { usd: 99, path: 'docs/legal/terms.md' }, writer);
  for (const usd of [11, 12, 13])
    await decide('approve', usd, { name: 'reviewed', policy: rulesPolicy({ review: ['refund'] }) });

  const before = await o.store.read.head();
  const { suggestions } = await jsonOf(o.agentrt('suggest', '-json'));
  expect(suggestions).toMatchObject([
    { owner: 'default', when: { usd: { min: 0, max: 45 }, currency: ['EUR'] }, prompts_saved: 4, rejected: [] },
    { owner: 'writer', when: { path: ['docs/**'] }, prompts_saved: 3, rejected: [{ run_id: rejected }] },
  ]);
  const policy = rulesPolicy({ auto: parse((await o.agentrt('suggest')).stdout) });
  expect(await o.store.read.head()).toEqual(before);
  const statusOf = async (usd) => (await o.send({ usd, currency: 'EUR', order_id: 9999 }, { policy })).status;
  expect([await statusOf(45), await statusOf(46)]).toEqual(['done', 'pending']);
});

test("an agent's own name pauses it before its first run, and either name ends that", async () => {
  const o = await office('sqlite', { named: false });
  expect((await o.agentrt('pause', '-owner', 'clerk')).stderr).toContain('check the name');
  const { runId, paused, again } = await o.send(5, { name: 'agent/clerk' });
  expect([paused, (await jsonOf(o.agentrt('runs', '-status', 'paused', '-json'))).runs]).toMatchObject([
    true,
    [{ id: runId }],
  ]);
  expect([(await o.agentrt('unpause')).code, (await o.agentrt('unpause', '-owner', 'agent/clerk')).code]).toEqual([
    1, 0,
  ]);
  expect((await again()).status).toBe('done');
});
