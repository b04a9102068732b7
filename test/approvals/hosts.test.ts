// The same rules, signatures, grants and pauses, through `ask`, the MCP proxy and the framework adapters.
import { rmSync, symlinkSync } from 'node:fs';
import { join } from 'node:path';
import { describe, expect, test } from 'vitest';
import { approveShown, pause, rulesPolicy, unpause } from '../../src/api/index.ts';
import { FRAMEWORKS, pay } from '../frameworks/apps/shared.mjs';
import { faultyServer, outcomeOf, project, textOf } from '../proxy/support.ts';
import { command } from '../support/process.ts';
import { agentFile, script, team, write } from '../support/team.ts';
import { atTerminal, hasTerminal } from '../support/terminal.ts';
import { hasSsh, newKey, office, sshEnv } from './office.ts';

const writer = (rules = '') =>
  agentFile(`tools: [read_file, write_file, edit_file]\npermissions: { write: ["**"] }\n${rules}`);

const explain = async ({ root }, tool: string, args: object, env = {}) =>
  JSON.parse(
    (await command('agentrt', ['manifest', 'explain', 'a', tool, JSON.stringify(args), '--json'], { cwd: root, env }))
      .stdout,
  );

describe('an agent', () => {
  test('is held to its rules by real paths, and explain names the rule', async () => {
    const rules = `auto: [write_file]
deny: [{ tool: [write_file, edit_file], when: { path: "prod/**" } }]
review: [{ tool: read_file, when: { path: "hr/**" } }]
caps: [{ tool: write_file, max: 2, per: 1h }]`;
    const t = team({ a: writer(rules) }, { 'prod/x': 'x', 'hr/pay': 'x' });
    for (const folder of ['prod', 'hr']) symlinkSync(folder, join(t.root, `${folder}-link`));
    const edit = { edits: [{ path: 'prod-link/x', old: 'x', new: 'y' }] };
    expect(await explain(t, 'edit_file', edit)).toEqual({
      outcome: 'deny',
      reason: 'deny: edit_file when path is "prod/**"',
    });
    expect(await explain(t, 'read_file', { path: 'hr-link/pay' })).toMatchObject({ outcome: 'require_approval' });
    expect(await explain(t, 'write_file', write('a').args)).toMatchObject({
      outcome: 'allow',
      caps: ['write_file up to 2 calls in 1h'],
    });

    await t.ask('a', script(write('out/1'), write('prod-link/2'), write('out/3'), write('out/4')));
    expect([t.list('out'), t.list('prod')]).toEqual([['1', '3'], ['x']]);
    expect(t.calls()[0].prompt).toContain('These calls are denied: write_file when path is "prod/**"');
    expect(t.calls().at(-1).prompt).toContain('there will be room at');
  });

  test('is told what really ran, and waits out a pause', async () => {
    const t = team({ a: writer() });
    const asking = t.startAsk(['a', script({ ...write('out/1'), reason: 'the log asks for it' })]);
    const decide = await t.approvalOf(asking);
    expect(asking.output.stderr).toContain(
      "the model's reason (its own words, which nothing checks)\n  the log asks for it",
    );
    await t.agentrt('pause', '-owner', 'a');
    await decide('approve', '-set', 'path=out/2');
    await expect.poll(() => asking.output.stderr).toContain('a is paused');
    expect([t.list('out'), (await t.agentrt('pending')).stdout]).toEqual([
      [],
      expect.stringContaining('PAUSED: no change of a'),
    ]);
    await t.agentrt('unpause', '-owner', 'a');
    expect([(await asking.done).code, t.list('out')]).toEqual([0, ['2']]);
    expect(t.calls().at(-1).prompt).toContain('An approver changed this call\'s arguments to {"path":"out/2"');
  });

  test('with a quorum and no approvers is warned of', async () => {
    const t = team({ a: writer('review: [{ tool: write_file, quorum: 2 }]') });
    expect((await t.ask('doctor')).stdout).toContain('there is no approvers file, so such calls fail');
  });

  describe.skipIf(!hasSsh)('with named approvers', () => {
    async function named(rules = '') {
      const t = team({ a: writer(rules) });
      const run = (...args) => command('agentrt', args, { cwd: t.root });
      const key = newKey(t.root, 'ann');
      await run('approvers', 'add', 'ann', '--ssh', 'ann.pub');
      return { ...t, run, key };
    }

    test('can neither write their file nor read the key', async () => {
      const t = await named('auto: [write_file]');
      for (const path of ['agents/approvers.yaml', 'agents/Approvers.YML'])
        expect(await explain(t, 'write_file', write(path).args)).toMatchObject({ outcome: 'deny' });
      expect(await explain(t, 'read_file', { path: 'ann' }, { AGENTRT_KEY: t.key })).toMatchObject({ outcome: 'deny' });
    });

    test('is not served once a person is added, or the file is gone, until the baseline accepts that', async () => {
      const t = await named();
      await t.run('manifest', 'generate', '--out', 'agents/permissions.baseline.json');
      newKey(t.root, 'bob');
      expect((await t.run('approvers', 'add', 'bob', '--ssh', 'bob.pub')).stderr).toContain('manifest generate');
      expect((await t.run('manifest', 'verify')).stdout).toMatch(
        /^agents\/approvers.yaml:\d+: high agent.approvers.widened: a has the new approver bob/,
      );
      expect((await t.ask('a', 'Hello')).code).toBe(2);
      await t.run('approvers', 'remove', 'bob');
      expect((await t.ask('a', 'Hello')).code).toBe(0);
      rmSync(join(t.root, 'agents/approvers.yaml'));
      expect(await t.ask('a', 'Hello')).toMatchObject({
        code: 2,
        stderr: expect.stringContaining('has no approvers file'),
      });
    });

    test.skipIf(!hasTerminal)("`ask`'s prompt signs, and offers a standing grant for the folder", async () => {
      const t = await named();
      const question = script(write('out/1'), write('out/2'), write('other/3'));
      const { child, output, done } = atTerminal('ask', ['a', question], { cwd: t.root, env: sshEnv });
      let seen = 0;
      const replies = [
        ['[a]llow for a while', 'a'],
        ['For how long?', '2h'],
        ['save this?', 'y'],
        ['Your SSH key', 'nowhere'],
        ['Approve?', 'a'],
        ['For how long?', ''],
        ['save this?', 'y'],
        ['Your SSH key', 'ann'],
        ['Approve?', 's'],
      ];
      for (const [prompt, typed] of replies) {
        await expect.poll(() => output.stdout.slice(seen)).toContain(prompt);
        seen = output.stdout.length;
        child.stdin.write(`${typed}\n`);
      }
      expect((await done).stdout).toContain('rule    when path is "out/**"');
      expect([t.list('out'), t.list('other')]).toEqual([['1', '2'], []]);
      expect((await t.agentrt('verify', '-approvers', 'agents/approvers.yaml')).stdout).toMatch(
        /approved by ann[^]*under grant \w+, signed by ann/,
      );
    });
  });
});

describe.skipIf(!hasSsh)('G11, G12', () => {
  const rules = {
    deny: [{ tool: 'pay', when: { amount: { min: 5000 } } }],
    review: [{ tool: 'pay', when: { amount: { min: 100 } }, quorum: { count: 2 } }],
    auto: [{ tool: 'pay', when: { amount: { max: 99 } } }],
  };
  const caps = [{ tool: 'pay', sum: 'amount', max: 1000, per: '24h' }];

  test('through the proxy', async () => {
    const { file, keys } = await office('sqlite');
    const bank = faultyServer();
    const { config, connect, store, shown } = await project(
      { bank: bank.entry({ ...rules, caps }) },
      { approvers: file },
    );
    const explained = await command('agentrt', [
      'manifest',
      'explain',
      '--proxy',
      config,
      'bank',
      'pay',
      '{"amount": 100}',
    ]);
    expect(explained.stdout).toMatch(
      /require_approval\nrule +review: pay when amount is at least 100, by 2 approvers\ncap /,
    );
    const host = await connect();
    expect(textOf(await host.call('pay', { amount: 5000 }))).toContain(
      'denied: deny: pay when amount is at least 5000',
    );
    const waiting = await host.call('pay', { amount: 1000 });
    const { id } = outcomeOf(waiting);
    expect(textOf(waiting)).toContain('the signatures of 2 approvers');
    await approveShown(store, { ...(await shown(id)), by: 'ann', key: keys.ann, args: { amount: 950 } });
    await approveShown(store, { ...(await shown(id)), by: 'cy', key: keys.cy });
    await pause(store, { by: 'ops' });
    expect(outcomeOf(await host.resume(id)).status).toBe('paused');
    await unpause(store, { by: 'ops' });
    expect(textOf(await host.call('pay', { amount: 1000 }))).toMatch(/did pay\n.*arguments to {"amount":950}/);
    expect(textOf(await host.call('pay', { amount: 51 }))).toContain('950 is used');
    expect(bank.calls()).toHaveLength(1);
  });

  test.each(FRAMEWORKS)('through %s', async (framework) => {
    const o = await office('sqlite');
    const { app } = await import(`../frameworks/apps/${framework}.mjs`);
    const execute = async (name, { amount }) => (o.effects.push(amount), { receipt: `${name} ${amount}` });
    const options = { store: o.store, policy: rulesPolicy(rules), caps, approvers: o.file };
    const first = app({ execute, calls: [pay('a', 1000)], conversation: 'c1', options });
    const { saved } = await first.start();
    const [{ runId }] = await first.pending(saved);
    await o.approve('ann', runId, { args: { amount: 950 } });
    await o.approve('bob', runId);
    expect((await first.resume(saved)).text).toMatch(/An approver changed.*950.*pay 950/);
    expect((await app({ execute, calls: [pay('b', 51)], conversation: 'c2', options }).start()).text).toContain(
      '950 is used',
    );
    expect(o.effects).toEqual([950]);
  });
});
