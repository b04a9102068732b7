// What other programs write: their settings, events, patches, shell lines and agents.
import { execFileSync } from 'node:child_process';
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { expect, test } from 'vitest';
import { importAgent } from '../../src/authoring/import.ts';
import { callIn, parseEvent } from '../../src/integrations/hook/event.ts';
import { HOSTS } from '../../src/integrations/hook/hosts/index.ts';
import { ourHandlers, parseSettings, withGroups } from '../../src/integrations/hook/setup/settings-file.ts';
import { serversIn } from '../../src/integrations/proxy/hosts/settings.ts';
import { parseDeclaration } from '../../src/permissions/index.ts';
import { byIgnoreFiles } from '../../src/tools/files/ignored.ts';
import { parsePatch, patchedText } from '../../src/tools/hosted/patch-format.ts';
import { commandsIn } from '../../src/tools/shell/commands.ts';
import { chainIn } from '../../src/tools/shell/plain.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { DEEP, fuzz, jsonLike, readOrRefuse, runs, textLike } from './fuzz.ts';

test.each(['.claude/settings.json', '.gemini/settings.json'])('%s gains the hook, and loses nothing else', (file) => {
  const theirs = { model: 'm', hooks: { Stop: [{ matcher: 'a', hooks: [{ type: 'command', command: 'say' }] }] } };
  const ours = { hooks: [{ command: 'hook --agent a --hold 1 --parent $PPID ' }] } as const;
  const wanted = new Map(['Stop', 'Start'].map((event) => [event, ours]));
  const commented = textLike(
    '// a\n{ "hooks": { /* b */ "Stop": [ // c\n] }, "model": "m" // d\n}',
    '{ "hooks": { "Stop": [], "Stop": [{}] }, "hooks": { "Start": [] } }',
  );
  /** An empty list of hooks says nothing. */
  const meaning = ({ hooks = {}, ...rest }) => [rest, Object.entries(hooks).filter(([, list]) => list?.length !== 0)];
  return fuzz(fc.oneof(jsonLike(theirs), commented), 300, (text) => {
    const installed = readOrRefuse(() => withGroups(text, file, wanted), { plain: true });
    if (installed === undefined) return false;
    expect(ourHandlers(parseSettings(installed, file))).toHaveLength(2);
    expect(withGroups(installed, file, wanted)).toBe(installed);
    const removed = withGroups(installed, file, new Map());
    expect(meaning(parseSettings(removed, file))).toEqual(meaning(parseSettings(text, file)));
    return true;
  });
});

test.each([
  ['{"hooks": {"Stop": []},\n"hooks": {}}', 'line 2: hooks is given twice'],
  ['{"a": [1,\n]}', 'line 2 is not valid JSON (a comma comes before its closing bracket)'],
  ['// a\n{}', 'it holds a comment'],
  [`{"a": ${DEEP}}`, 'nested too deeply'],
])('settings that cannot take the hook say why: %#', (text, cause) => {
  expect(() => withGroups(text, 'hooks.json', new Map())).toThrow(cause);
});

const SERVERS = {
  a: { command: 'node', args: ['a', '$A'], env: { A: 'b' }, cwd: '.', excludeTools: ['x'], timeout: 1000 },
  b: { url: 'https://example.test', headers: { A: '${env:A}' }, oauth: { scopes: ['a'], callbackPort: 1 } },
};
test.each([
  ['.mcp.json', jsonLike({ mcpServers: SERVERS })],
  ['.claude.json', jsonLike({ mcpServers: SERVERS, projects: { [process.cwd()]: { disabledMcpServers: ['a'] } } })],
  ['.gemini/settings.json', jsonLike({ mcpServers: SERVERS, mcp: { allowed: ['a'], excluded: ['b'] } })],
  ['opencode.json', jsonLike({ mcp: { a: { type: 'local', command: ['node', 'a'], environment: { A: '{env:A}' } } } })],
  [
    'config.toml',
    textLike(
      '[mcp_servers.a]\ncommand = "node"\nargs = ["a"]\nenv_vars = ["A"]\ntool_timeout_sec = 5\n[mcp_servers.b]\nurl = "https://example.test"\nbearer_token_env_var = "T"\n',
    ),
  ],
])('the servers in %s are read or refused', (file, texts) => {
  const root = scratch();
  return fuzz(texts, 80, (text) => {
    writeFiles(root, { [file]: text });
    return readOrRefuse(() => serversIn(join(root, file), () => {}));
  });
});

test.each(HOSTS)('an event of $name is refused, or names a tool that the gate can take', (host) => {
  const root = scratch();
  const recorded = readFileSync(join(import.meta.dirname, `../hosts/recorded/${host.name}.jsonl`), 'utf8');
  const events = recorded.replaceAll('/project', root).trim().split('\n');
  return fuzz(jsonLike(...events.map((line) => JSON.parse(line))), 300, (text) => {
    const event = readOrRefuse(() => parseEvent(host, text), { plain: true });
    if (event?.moment === 'after') expect(host.outcome(event.members)).toBeTypeOf('object');
    const call = event?.moment === 'before' && readOrRefuse(() => callIn(host, event, root), { plain: true });
    if (call) expect(call.tool).toMatch(/^[\w.:/-]{1,200}$/);
    return call;
  });
});

test('a patch that was written for a change makes that change', () => {
  const line = fc.tuple(fc.constantFrom(' ', '-', '+'), fc.constantFrom('a', 'b', ' a', '', '@@', '+', 'é'));
  const side = (lines: string[][], without: string) =>
    lines.flatMap(([mark, text]) => (mark === without ? [] : `${text}\n`)).join('');
  const property = fc.property(fc.array(line), (lines) => {
    const hunk = lines.map((parts) => `${parts.join('')}\n`).join('');
    const [file] = parsePatch(`*** Begin Patch\n*** Update File: a\n@@\n${hunk}*** End Patch`);
    expect(patchedText(side(lines, '+'), file)).toBe(side(lines, '-'));
  });
  fc.assert(property, runs(200));
});

test('a changed patch is refused, or each of its headers names a file that is judged', () =>
  fuzz(
    textLike(
      '*** Begin Patch\n*** Add File: n\n+x\n*** Update File: a\n*** Move to: b\n@@ one\n-two\n+2\n*** End of File\n*** Delete File: c\n*** End Patch\n',
    ),
    400,
    (text) => {
      const files = readOrRefuse(() => parsePatch(text));
      if (!files) return false;
      const headers = text.split('\n').filter((line) => /^\*\*\* \w+ File: /.test(line.trim()));
      expect(files).toHaveLength(headers.length);
      return files.map((file) => readOrRefuse(() => patchedText('one\ntwo\n', file)));
    },
  ));

test('any shell line has a command, and a plain chain has none that was missed', () =>
  fuzz(
    textLike(
      'cd a && git commit -m "b c" ; npm test',
      'A=1 timeout 5 sh -c \'x | y\' > "$(z ${v:-w})" 2>&1',
      'for i in a; do if [[ $i ]]; then env -S "b c" $((1+i)); fi; done; cat <<E\n`d`\nE',
    ),
    400,
    (line) => {
      const [commands, chain] = [commandsIn(line), chainIn(line)];
      expect(commands.length).toBeGreaterThan(0);
      expect(commands).toEqual(expect.arrayContaining(chain ?? []));
      return chain;
    },
  ));

test('a .gitignore leaves out what git would', () => {
  const files = ['a', 'b.x', 'A', 'd/a', 'd/b.x', 'd/e/a', 'e/a b'];
  const root = scratch(Object.fromEntries(files.map((file) => [file, ''])));
  const git = (...args: string[]) =>
    execFileSync('git', args, { cwd: root, encoding: 'utf8', stdio: 'pipe', env: { PATH: process.env.PATH } });
  git('init');
  const patterns = ['a', '/a', '*.x', 'd', 'd/', 'e/', 'd/*', '**/a', 'd/**', '*', '?', '[ab]*', 'a\\ b', 'a ', '#a'];
  const rule = fc.tuple(fc.constantFrom('', '!'), fc.constantFrom(...patterns), fc.constantFrom('\n', '\r\n'));
  const rules = fc.array(rule, { maxLength: 4 }).map((lines) => lines.flat().join(''));
  const own = [{ name: '.gitignore', isFile: () => true }];
  function isListed(file: string) {
    let [ignored, prefix] = [byIgnoreFiles(root), ''];
    return file.split(/(?<=\/)/).every((part) => !(ignored = ignored.within(prefix, own)).has((prefix += part)));
  }
  const property = fc.property(rules, rules, (outer, inner) => {
    writeFiles(root, { '.gitignore': outer, 'd/.gitignore': inner });
    const listed = git('-c', 'core.ignoreCase=false', 'ls-files', '--others', '--exclude-standard').split('\n');
    expect(files.filter(isListed)).toEqual(files.filter((file) => listed.includes(file)));
  });
  fc.assert(property, runs(40));
});

test('an imported agent is refused, or is a declaration that approves nothing by itself', () => {
  const root = scratch();
  const survey = { languages: [], tests: [], documents: [], read: ['**'], write: ['src/**'] };
  const samples = [
    '---\nname: a\ndescription: b\nmodel: sonnet\ntools: Read, Bash(npm test:*), Edit(src/**), WebFetch(domain:a.test)\ndisallowedTools: [Write]\nmaxTurns: 3\n---\nRole',
    '---\nmodel: [GPT-5 (copilot)]\ntools: [search, edit, agent, github/*]\nagents: [b]\nauto: [write_file]\n---\nRole',
  ];
  return fuzz(textLike(...samples), 150, (text) => {
    writeFiles(root, { 'a.md': text });
    const read = () => importAgent(join(root, 'a.md'), root, { ...survey, exec: [], scratch: [], toolchains: [] });
    const imported = readOrRefuse(read, { plain: true });
    if (imported) expect(parseDeclaration(imported.name, imported.text).auto).toEqual([]);
    return imported;
  });
});
