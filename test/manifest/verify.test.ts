import fc from 'fast-check';
import { describe, expect, test } from 'vitest';
import { createManifest, verifyManifest } from '../../src/api/manifest.ts';
import { parseDeclaration, rulesOf, sealManifest } from '../../src/permissions/index.ts';
import { hashOf } from '../../src/core/index.ts';
import { contentHash } from '../../src/permissions/manifest/format.ts';
import { defineTool } from '../../src/runtime/index.ts';
import { judgeByRules } from '../../src/permissions/rules/index.ts';
import { manifestAgent } from '../../src/tools/index.ts';
import { anyGlob, SMALL_PATHS } from '../support/globs.ts';

const declared = (front: object, name = 'a') => parseDeclaration(name, `---\n${JSON.stringify(front)}\n---\n`);
const team = (agents: Record<string, object>) =>
  sealManifest(
    Object.entries(agents).map(([name, front]) =>
      manifestAgent(declared(front, name), { root: '.', agentsDir: 'agents' }),
    ),
  );
function codes(current, baseline) {
  const { ok, findings } = verifyManifest(current, baseline);
  const failing = [...new Set(findings.filter(({ severity }) => severity !== 'info').map(({ code }) => code))];
  expect(ok).toBe(failing.length === 0);
  return failing.join(' ');
}

describe('a folder of agents', () => {
  const BASE = {
    model: 'claude',
    tools: ['read_file', 'write_file', 'run_command', 'fetch_url', 'ask'],
    permissions: {
      read: ['docs/**'],
      write: ['docs/**'],
      network: ['*.a.test'],
      env: ['A'],
      exec: ['npm test', 'git'],
      ask: ['b'],
    },
    auto: [
      { tool: 'write_file', when: { path: 'docs/drafts/**' } },
      { tool: 'run_command', when: { argv: 'npm test' } },
    ],
    limits: { maxSteps: 30, maxCostUsd: 1 },
    price: { input: 1, output: 2 },
  };
  const changed = ({ permissions, ...rest }) =>
    team({ a: { ...BASE, ...rest, permissions: { ...BASE.permissions, ...permissions } } });

  test.each([
    [{ permissions: { read: ['**'] } }, 'tool.filesystem.read.widened'],
    [
      { permissions: { write: ['docs/**', 'docs/.env'] } },
      'tool.filesystem.read.widened tool.filesystem.write.widened',
    ],
    [{ permissions: { scratch: ['out'] } }, 'tool.filesystem.read.widened tool.filesystem.write.widened'],
    [{ permissions: { network: ['a.test'] } }, 'tool.network.widened'],
    [{ permissions: { network: ['*'] } }, 'tool.network.widened'],
    [{ permissions: { env: ['B'] } }, 'tool.environment.widened'],
    [{ permissions: { exec: ['npm'] } }, 'tool.exec.widened'],
    [{ permissions: { ask: ['*'] } }, 'agent.delegation.widened'],
    [{ tools: ['search'] }, 'tool.added'],
    [{ auto: [{ tool: 'write_file' }] }, 'tool.approval.relaxed'],
    [{ auto: [{ tool: 'run_command', when: { argv: 'git log' } }] }, 'tool.approval.relaxed'],
    [{ limits: { maxSteps: 31, maxCostUsd: 1 } }, 'agent.limit.raised'],
    [{ limits: { maxCostUsd: 1 } }, 'agent.limit.raised'],
    [{ limits: { maxSteps: 30 } }, 'agent.limit.removed'],
    [{ price: { input: 0, output: 2 } }, 'agent.limit.raised'],
    [{ price: { input: 1, output: 2, cachedInput: 0 } }, 'agent.limit.raised'],
    [{ price: { input: 1, output: 2, cacheWrite: 0.5 } }, 'agent.limit.raised'],
    [{ model: 'openai:x' }, 'agent.model.changed'],
  ])('%j fails with %s', (change, expected) => {
    expect(codes(changed(change), changed({}))).toBe(expected);
  });

  test.each([
    { description: 'Other words', tools: BASE.tools.toReversed(), auto: BASE.auto.toReversed() },
    {
      permissions: {
        read: ['docs/api/**'],
        write: ['docs/*.md'],
        network: ['x.a.test'],
        env: [],
        exec: ['git log'],
        ask: [],
      },
    },
    { tools: ['read_file'], auto: [], limits: { maxSteps: 5, maxCostUsd: 0.5, maxTokens: 9 }, model: 'claude:small' },
    { permissions: { write: ['docs/drafts/**'], exec: ['npm test'] }, auto: ['write_file', 'run_command'] },
    { tools: ['delete_file'], permissions: { write: [] } },
    { price: { input: 1, output: 2, cachedInput: 1, cacheWrite: 1.25 } },
  ])('narrowing, reordering and rewording pass: %j', (change) => {
    expect(codes(changed(change), changed({}))).toBe('');
  });

  test('any change to a command line is another provider', () => {
    expect(codes(changed({ model: 'cmd:run -b' }), changed({ model: 'cmd:run -a' }))).toBe('agent.model.changed');
  });

  test('a new agent fails if it can do anything, and a removed one passes', () => {
    const withNew = (front: object) => codes(team({ a: BASE, b: front }), team({ a: BASE }));
    expect([{}, { tools: [], model: 'cmd:x' }, { tools: ['ask'], permissions: { ask: ['a'] } }].map(withNew)).toEqual(
      Array(3).fill('agent.added'),
    );
    expect(withNew({ tools: [], model: 'builtin' })).toBe('');
    expect(codes(team({ a: BASE }), team({ a: BASE, b: {} }))).toBe('');
  });

  test('agrees with the run-time rules: passing means that no verdict is more open, and every witness is real', () => {
    const lists = {
      read: anyGlob,
      write: anyGlob,
      autoPaths: anyGlob,
      network: fc.constantFrom('*', 'a.t', '*.t', '*.a.t', 'x.a.t', 'a.t:443', '*.t:80'),
      exec: fc.constantFrom('a', 'b', 'a a', 'a b', 'a b a'),
      autoArgv: fc.constantFrom('a', 'b', 'a a', 'a b', 'a b a'),
    };
    const some = fc.record(
      Object.fromEntries(Object.entries(lists).map(([key, item]) => [key, fc.array(item, { maxLength: 3 })])),
    );
    const front = ({ autoPaths, autoArgv, ...permissions }) => ({
      tools: ['read_file', 'write_file', 'run_command', 'fetch_url'],
      permissions,
      auto: [
        ...autoPaths.map((path) => ({ tool: 'write_file', when: { path } })),
        ...autoArgv.map((argv) => ({ tool: 'run_command', when: { argv } })),
      ],
    });
    const paths = SMALL_PATHS.filter((_, at) => at < 110 || at % 13 === 0);
    const samples = {
      read_file: paths,
      write_file: paths,
      fetch_url: ['a.t', 'b.t', 'x.a.t', 'y.a.t', 'u'].flatMap((host) => [host, `${host}:80`]),
      run_command: ['a', 'b', 'c', 'a a', 'a b', 'a c', 'a b a', 'a b b'],
    };
    /** 0 denied, 1 waits, 2 runs. */
    function openness({ rules, declaration }, tool: string, value: string) {
      const change = (args: object, rule: string) =>
        rule && (judgeByRules(declaration, { tool, args, effect: 'local_mutation' }).outcome === 'allow' ? 2 : 1);
      try {
        if (tool === 'write_file') return change({ path: value }, rules.write(value));
        if (tool === 'run_command') return change({ argv: value.split(' ') }, rules.exec(value.split(' ')));
        return (tool === 'read_file' ? rules.read(value) : rules.network(new URL(`https://${value}`))) && 2;
      } catch (error) {
        if (error.code !== 'denied') throw error;
        return 0;
      }
    }
    const seen = { passed: 0, witnesses: 0 };
    fc.assert(
      fc.property(some, some, fc.constantFrom(...Object.keys(lists)), (old, other, key) => {
        const fronts = [front({ ...old, [key]: other[key] }), front(old)];
        const [now, before] = fronts.map((one) => ({ declaration: declared(one), rules: rulesOf(declared(one)) }));
        const isWider = (tool: string, value: string) => openness(now, tool, value) > openness(before, tool, value);
        const { ok, findings } = verifyManifest(...fronts.map((a) => team({ a })));
        if (ok) seen.passed++;
        if (ok)
          for (const [tool, values] of Object.entries(samples))
            expect(values.filter((value) => isWider(tool, value))).toEqual([]);
        // What a command may touch is the sandbox's to enforce, and is tested there.
        for (const { tool, witness } of findings.filter(
          ({ tool, code }) => tool !== 'run_command' || /exec|approval/.test(code),
        )) {
          expect(isWider(tool, witness), witness).toBe(true);
          seen.witnesses++;
        }
      }),
      { numRuns: 300 },
    );
    expect(Math.min(seen.passed, seen.witnesses)).toBeGreaterThan(60);
  });
});

describe('agents that a program builds', () => {
  const tool = (more: object) =>
    defineTool({
      name: 't',
      description: '',
      input: {},
      effect: 'remote_mutation',
      risk: 'medium',
      permissions: { read: ['/a/**'] },
      execute() {},
      ...more,
    });
  const built = (more: object, agent = {}) =>
    createManifest([
      {
        name: 'a',
        tools: [tool(more)],
        approval: { t: 'required' },
        auto: [{ tool: 't', when: { to: 'me*', kind: 'x' } }],
        ...agent,
      },
    ]);

  test.each([
    [{ risk: 'high' }, {}, 'tool.risk.increased'],
    [{ risk: 'low' }, {}, 'tool.risk.lowered'],
    [{ risk: 'low', permissions: {} }, {}, ''],
    [{ effect: 'read_only' }, {}, 'tool.effect.changed'],
    [{ permissions: undefined }, {}, 'tool.policy.dropped'],
    [{ idempotent: true }, {}, 'tool.approval.relaxed'],
    [{}, { approval: { t: 'none' } }, 'tool.approval.relaxed'],
    [{}, { approval: {}, auto: [] }, 'tool.approval.relaxed'],
    [{}, { auto: [{ tool: 't', when: { to: 'me*' } }] }, 'tool.approval.relaxed'],
    [{}, { auto: [{ tool: 't', when: { to: 'me', kind: 'x', more: 'y' } }] }, ''],
    [{ description: 'Other words' }, {}, ''],
    [{ name: 'u', risk: 'low', effect: 'read_only', permissions: undefined }, { approval: {}, auto: [] }, 'tool.added'],
  ])('%j %j gives "%s"', (more, agent, expected) => {
    expect(codes(built(more, agent), built({}))).toBe(expected);
  });

  test('dotted names do not collide', () => {
    const named = (agent: string, name: string) => createManifest([{ name: agent, tools: [tool({ name })] }]);
    expect(codes(named('a.b', 'c'), named('a', 'b.c'))).toBe('agent.added');
  });
});

describe('Agents.KT manifests', () => {
  const closed = () => ({
    filesystem: { read: { mode: 'globs', globs: ['/a/**'] }, write: { mode: 'none', globs: [] } },
    network: { mode: 'denyAll', hosts: [] },
    environment: { mode: 'denyAll', variables: [] },
    exec: { mode: 'deny' },
  });
  function foreign(change: (agent, tool, root) => unknown = () => {}) {
    const tool = {
      name: 't',
      risk: 'low',
      untrustedOutput: true,
      policy: closed(),
      constraints: { maxInvocations: 2, onlyAfter: ['u'] },
    };
    const agent = {
      name: 'a',
      provider: { provider: 'ollama', model: 'm', host: 'localhost' },
      budget: { maxTurns: 8, maxTokens: null },
      skills: [{ name: 's', toolAllowlist: [] }],
      guardrails: { beforeToolCallInterceptors: 1 },
      humanOversight: { escalationToolAvailable: true },
      tools: [tool],
    };
    const root = { format: 'agents-kt.permission-manifest', agentsKtManifestVersion: 1, agents: [agent] };
    change(agent, tool, root);
    return root;
  }

  test.each([
    ['', (_, tool, root) => ((tool.policy.filesystem.read.globs = ['/a/b/**']), (root.agentsKtManifestVersion = 2))],
    ['', (agent) => (agent.tools = [])],
    [
      'tool.added',
      (agent) => agent.tools.push({ name: 'u', risk: 'low', policy: { ...closed(), network: { mode: 'allowAll' } } }),
    ],
    ['tool.policy.dropped', (_, tool) => delete tool.policy],
    ['tool.policy.dropped', (_, tool) => (tool.policy.network.mode = 'unspecified')],
    ['tool.risk.increased', (_, tool) => (tool.risk = 'Medium')],
    ['tool.risk.lowered', (_, tool) => (tool.risk = 'unknown')],
    ['tool.network.widened', (_, tool) => (tool.policy.network.mode = 'allowAll')],
    ['tool.exec.widened', (_, tool) => (tool.policy.exec.mode = 'allow')],
    ['agent.limit.removed', (agent) => (agent.budget.maxTurns = null)],
    ['agent.limit.raised', (_, tool) => (tool.constraints.maxInvocations = 3)],
    ['agent.model.changed', (agent) => (agent.provider.host = 'other.test')],
    ['agent.capability.added', (agent) => agent.skills[0].toolAllowlist.push('t')],
    ['agent.capability.added', (agent) => (agent.memory = { enabled: true })],
    ['agent.capability.added', (agent) => (agent.mcp = { clients: [{ name: 'c' }] })],
    ['agent.capability.added', (_, __, root) => (root.mcpServers = [{ name: 'c' }])],
    [
      'agent.delegation.widened',
      (_, __, root) => (root.composition = { type: 'pipeline', edges: [{ from: 'a', to: 'b' }] }),
    ],
    ['agent.guard.removed', (agent) => (agent.guardrails.beforeToolCallInterceptors = 0)],
    ['agent.guard.removed', (agent) => (agent.humanOversight.escalationToolAvailable = false)],
    ['agent.guard.removed', (_, tool) => (tool.untrustedOutput = false)],
    ['agent.guard.removed', (_, tool) => (tool.constraints.onlyAfter = [])],
  ])('"%s": %s', (expected, change) => {
    expect(codes(foreign(change), foreign())).toBe(expected);
  });

  test('what is malformed is refused, never read as empty', () => {
    const broken = [
      {},
      foreign((_, tool) => (tool.policy.filesystem.write.globs = '/**')),
      foreign((_, tool) => (tool.policy.network.mode = 'all')),
      foreign((agent, tool) => agent.tools.push(tool)),
    ];
    for (const manifest of broken) expect(() => verifyManifest(manifest, foreign())).toThrow('not a valid manifest');
  });
});

test('the hash is that of the RFC 8785 text, whatever the keys', () => {
  const key = fc.oneof(fc.constantFrom('10', '9', 'length', 'constructor', '__proto__', '😀', '\uffff'), fc.string());
  fc.assert(
    fc.property(fc.dictionary(key, fc.jsonValue()), (value) => contentHash(value) === hashOf(value)),
    { numRuns: 300 },
  );
});

describe('what lies outside the sandbox', () => {
  const withPermissions = (permissions) =>
    team({ a: { tools: ['run_command'], permissions: { exec: ['npm'], ...permissions } } });
  const baseline = withPermissions({ unconfined: ['git push'], toolchains: ['~/.rustup'] });

  test.each([
    [{ unconfined: ['git push origin'], toolchains: ['$HOME/.rustup/toolchains/'] }, ''],
    [{ unconfined: ['git'] }, 'agent.outside.widened'],
    [{ unconfined: ['*'] }, 'agent.outside.widened'],
    [{ toolchains: ['~/.rustup-old'] }, 'agent.outside.widened'],
    [{ exec: ['*'] }, 'tool.exec.widened'],
  ])('%j gives "%s"', (permissions, expected) => {
    expect(codes(withPermissions(permissions), baseline)).toBe(expected);
  });

  test('any prefix is within "*", and an agent with nothing outside has no such member', () => {
    expect(codes(withPermissions({}), withPermissions({ exec: ['*'] }))).toBe('');
    expect(withPermissions({}).agents[0]).not.toHaveProperty('outside');
  });

  test('a toolchain further above the project is wider', () => {
    const findings = (now: string, before: string) =>
      verifyManifest(withPermissions({ toolchains: [now] }), withPermissions({ toolchains: [before] })).findings.length;
    expect([findings('../..', '..'), findings('../lib', '..')]).toEqual([1, 0]);
  });

  test.each(['~', '/', '~/..', 'vendor', '/opt/*'])('%s is no toolchain', (folder) => {
    expect(() => withPermissions({ toolchains: [folder] })).toThrow('must be a folder below /, ~/ or ../');
  });
});
