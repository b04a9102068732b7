import { expect, test } from 'vitest';
import { judgeByRules } from './rules/judge.ts';
import { parseDeclaration } from './declaration.ts';

const CLEAN = `---
description: Owns the design
model: claude
tools: [read_file, write_file]
permissions:
  write:
    - "docs/**"
    - "*.{md,txt}"
  network: [api.github.com, "*.example.com:8443"]
  exec: ["git status", "npm test"]
  scratch: [coverage]
auto:
  - { tool: run_command, when: { argv: "npm test" } }
limits: { maxSteps: 30, maxCostUsd: 0.5 }
promptBudget: 9000
price: { input: 0, output: 1.5 }
---
You are the architect.
`;
const meaning = (text: string) => {
  const { lines, auto, ...rest } = parseDeclaration('a', text);
  return { ...rest, auto: auto.map(({ line, ...rule }) => rule) };
};

test('reads every setting, with its line', () => {
  const declaration = parseDeclaration('a', CLEAN);
  expect(declaration).toMatchObject({
    role: 'You are the architect.',
    model: 'claude',
    permissions: { read: ['**'], write: ['docs/**', '*.{md,txt}'], env: [], exec: ['git status', 'npm test'] },
    auto: [{ tool: 'run_command', when: { argv: ['npm test'] }, line: 13 }],
    limits: { maxSteps: 30, maxCostUsd: 0.5 },
    promptBudget: 9000,
    price: { input: 0, output: 1.5 },
  });
  expect(declaration.lines.get('permissions.write *.{md,txt}')).toBe(8);
});

test('without front matter an agent reads the project and no more; an empty list is nothing', () => {
  expect(meaning('# Role\n\n---\ntext')).toMatchObject({
    tools: ['read_file', 'list_files', 'search'],
    permissions: { read: ['**'], write: [] },
  });
  expect(meaning('---\npermissions:\n  read:\n---').permissions.read).toEqual([]);
});

test.each([
  ['a BOM and CRLF', `\ufeff${CLEAN.replaceAll('\n', '\r\n')}`],
  ['no-break spaces, as pasted from a page,', CLEAN.replace(/(?<=:| {1,3}) /g, '\u00a0')],
  ['blank lines first', `\n \n${CLEAN.replace('---\n', '--- \n')}`],
  ['other letter case', CLEAN.replace('tools', 'Tools').replace('maxSteps', 'max_steps').replace('github', 'GitHub')],
  [
    'lists as text',
    CLEAN.replace('[read_file, write_file]', 'read_file, write_file')
      .replace(/\n +- "docs.*\n.*/, ' docs/**, *.{md,txt}')
      .replace('["git status", "npm test"]', 'git status, npm test'),
  ],
  [
    'other spellings',
    CLEAN.replace('docs/**', './docs/').replace('"git status"', '[git, status]').replace('coverage', './coverage/'),
  ],
])('%s change nothing', (_, text) => {
  expect(meaning(text)).toEqual(meaning(CLEAN));
});

test.each([
  ['permissions:\n  raed: []', 'line 3: permissions.raed: unknown key; did you mean read?'],
  ['permisions: { read: [] }', 'line 2: permisions: unknown key; did you mean permissions?'],
  ['permissions:\nread: [a]', 'line 3: read: belongs under permissions'],
  ['permissions:\n  read: [**]', 'line 3: a value that begins with * must be in quotes'],
  ['permissions:\n  read: [a]\n  read: [b]', 'line 4'],
  ['permissions:\n  write: ["../x"]', 'from the project root'],
  ['permissions:\n  write: ["/etc/**"]', 'must start at the project root'],
  ['permissions:\n  read: ["**", "!secret/**"]', 'negated'],
  ['permissions:\n  network: ["https://a.com/"]', 'is not a host'],
  ['permissions:\n  exec: ["npm test && rm x"]', 'shell syntax'],
  ['permissions:\n  exec: [""]', 'names no program'],
  ['permissions:\n  scratch: [../x]', 'inside the project'],
  ['auto:\n  - { tool: write_file, wen: {} }', 'line 3: auto.wen: unknown key'],
  ['auto:\n  - tool: write_file\n    when:', 'line 4: auto.when: is empty'],
  ['auto:\n  - { tool: run_command, when: { argv: [npm, test] } }', 'as one text'],
  ['limits: { maxRepeats: 1 }', 'line 2: limits.maxRepeats: expected a whole number from 2'],
  ['limits: { maxSteps: 1.5 }', 'line 2: limits.maxSteps: expected a whole number'],
  ['tools: [a', 'line 2'],
  ['description: Use when: asked', 'line 2: a value that holds ": " must be in quotes'],
  ['tools: []\ntools: []', 'line 3: this key is given twice'],
  ['permissions:\n  read: [“README.md”]', 'curly quotes'],
  ['permissions:\n  read: ["[z-a]"]', 'runs backwards'],
])('refuses %j', (frontMatter, message) => {
  expect(() => parseDeclaration('a', `---\n${frontMatter}\n---\n`)).toThrow(message);
});

test('front matter that is not closed, or not first, is refused and never read as prose', () => {
  expect(() => parseDeclaration('a', '---\ntools: []\n')).toThrow('never ends');
  expect(() => parseDeclaration('a', `# Title\n${CLEAN}`)).toThrow('must begin with');
});

test.each([
  ['four dashes', CLEAN.replaceAll('---', '----')],
  ['dashes that an editor joined', CLEAN.replaceAll('---', '—')],
  ['no dashes', CLEAN.replaceAll('---\n', '')],
  ['a code fence around it', `\`\`\`markdown\n${CLEAN}\`\`\`\n`],
  ['no opening', 'model: builtin\ntools: [read_file]\n---\nrole'],
  ['TOML', '+++\ntools = []\n+++\n'],
])('settings with %s are refused, where prose would read the whole project', (_, text) => {
  expect(() => parseDeclaration('a', text)).toThrow('must begin with a line of ---');
});

test('a role may speak of settings, and show them in a code fence', () => {
  const role = `You review agents.\n\nTools: whichever fit.\n\n---\n\n\`\`\`\n${CLEAN}\`\`\``;
  expect(parseDeclaration('a', role).role).toBe(role);
});

test('a name that looks like a number stays as it was typed', () => {
  const { permissions } = meaning('---\npermissions: { read: [1.10, 007, True], exec: [[sleep, 0x10]] }\n---');
  expect(permissions).toMatchObject({ read: ['1.10', '007', 'True'], exec: ['sleep 0x10'] });
});

test('an auto rule needs every argument, and every item of a list, to match', () => {
  const rules = [{ tool: 't', when: { paths: ['docs/**'], force: ['false'] } }];
  const covered = (args: object) =>
    judgeByRules({ deny: [], review: [], auto: rules }, { tool: 't', args }).outcome === 'allow';
  expect(covered({ paths: ['docs/a'], force: false })).toBe(true);
  for (const paths of [['docs/a', 'b'], [], 'docs/../b', null, { 0: 'docs/a' }])
    expect(covered({ paths, force: false })).toBe(false);
  expect(covered({ paths: ['docs/a'] })).toBe(false);
});
