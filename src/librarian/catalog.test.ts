import { execFileSync } from 'node:child_process';
import { existsSync, mkdirSync, readdirSync, readFileSync, symlinkSync, utimesSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import fc from 'fast-check';
import { describe, expect, test, vi } from 'vitest';
import { scratch, writeFiles } from '../../test/support/scratch.ts';
import { catalog, report, validate } from './index.ts';

async function catalogOf(files, options = {}, source = scratch(files)) {
  const out = scratch();
  const result = await catalog(source, { out, ...options });
  expect(await validate(out)).toMatchObject({ valid: true });
  const byPath = (items) => Object.fromEntries(items.map((item) => [item.source_path, item]));
  return { ...result, out, entries: byPath(result.index.entries), files: byPath(result.diagnostics.files) };
}
const entryOf = async (path, text) => (await catalogOf({ [path]: text })).entries[path];
const contents = (folder) =>
  Object.fromEntries(readdirSync(folder).map((name) => [name, readFileSync(join(folder, name), 'utf8')]));
const DECLARED = '---\nname: x\n---\n';

describe('types', () => {
  test.each([
    ['.claude/skills/a/SKILL.md', '', 'capability_module', 'Claude'],
    ['agents/x/skills/memory/skill.MD', DECLARED, 'capability_module', null],
    ['AGENTS.md', '', 'agent_definition', 'Codex'],
    ['GEMINI.md', '', 'agent_definition', 'Gemini'],
    ['team/x/AGENT.md', '', 'agent_definition', null],
    ['tools/plan.agent.md', '', 'agent_definition', null],
    ['agents/prompt-engineer.md', DECLARED, 'agent_definition', null],
    ['agents/README.md', '# Read me', 'unknown', null],
    ['commands/agents/a.md', DECLARED, 'agent_definition', null],
    ['agents/commands/policy.md', DECLARED, 'prompt_template', null],
    ['agents/fix.prompt.md', DECLARED, 'prompt_template', null],
    ['memory.instructions.md', '', 'instruction', null],
    ['.cursor/rules/state.mdc', '---\nglobs: *.ts\n---\n', 'instruction', null],
    ['agent.yml', 'Framework: crew', 'agent_manifest', 'crew'],
    ['tools/prompt.json', '{}', 'tool_manifest', null],
    ['prompts/mcp.md', '', 'prompt_template', null],
    ['a.json', '{"mcpServers": {}}', 'protocol_manifest', 'MCP'],
    ['a.yaml', 'protocol: MCP', 'protocol_manifest', 'MCP'],
    ['memory.json', '{"$schema": "x"}', 'schema', null],
    ['state/memory.md', '', 'memory_policy', null],
    ['state/policy.md', '', 'state_strategy', null],
    ['evals/policy.md', '', 'governance_policy', null],
    ['releases/rubric.md', '', 'evaluation', null],
    ['CHANGELOG.md', '', 'iteration_record', null],
  ])('%s', async (path, text, artifact_type, framework_hint) => {
    expect(await entryOf(path, text)).toMatchObject({ artifact_type, framework_hint });
  });

  test('a source that is itself the agents folder holds agents', async () => {
    const { entries } = await catalogOf({}, {}, join(scratch({ 'agents/a.md': DECLARED }), 'agents'));
    expect(entries['a.md'].artifact_type).toBe('agent_definition');
  });
});

describe('fields', () => {
  const SKILL = `---
Allowed-Tools: [Read, read, {git: [log, diff]}]
keywords: ~
Maintainer: ops
version: 1.10
---
\`\`\`\`md
# Not a title
\`\`\`
## Inputs
\`\`\`\`
## Purpose ##
Tidies the backlog every single week.
### When-to-use
1. Monday
- monday
* **Friday**
## Example
One.
`;

  test('come from keys, else from sections outside code fences', async () => {
    expect(await entryOf('tidy-up/SKILL.md', SKILL)).toMatchObject({
      id: 'tidy-up-skill',
      name: 'Tidy Up',
      description: 'Tidies the backlog every single week.',
      activation_triggers: ['Monday', '**Friday**'],
      inputs: [],
      tool_scope: ['Read', 'git: log; diff'],
      tags: [],
      owner: 'ops',
      version: '1.10',
      discoverability_warnings:
        'missing_inputs missing_outputs missing_output_contract side_effects_unclear missing_dependencies missing_evals'.split(
          ' ',
        ),
      extraction: { heading_sections: ['example', 'purpose', 'when-to-use'], confidence: 0.8, examples_present: true },
    });
  });

  test('a byte order mark, CRLF and a blank first line change nothing', async () => {
    const saved = `\ufeff\n${SKILL}`.replaceAll('\n', '\r\n');
    expect(await entryOf('a/SKILL.md', saved)).toEqual(await entryOf('a/SKILL.md', SKILL));
  });

  test('front matter with a colon in a value is recovered, with its other keys intact', async () => {
    const text = '---\nname: "a"\ndescription: Use when: tests fail\n  or hang\ntools: *\ntags:\n- x\n- y\n---\n';
    const { entries, files } = await catalogOf({ 'a.md': text });
    expect(entries['a.md']).toMatchObject({
      name: 'a',
      description: 'Use when: tests fail or hang',
      tool_scope: ['*'],
      tags: ['x', 'y'],
    });
    expect(files['a.md']).toMatchObject({
      status: 'partial',
      warnings: ['recovered_frontmatter', 'overbroad_tool_scope', 'unknown_artifact_type'],
    });
  });

  test('ids are unique and keep any script', async () => {
    const { index } = await catalogOf({ 'a b.md': '', 'a-b.md': '', 'a/b-2.md': '', '_.md': '', 'Обзор.md': '' });
    expect(index.entries.map(({ id }) => id)).toEqual(['entry', 'a-b', 'a-b-3', 'a-b-2', 'обзор']);
  });

  test.each([
    ['Set the api_key first.', ['possible_credential_material']],
    [`VENDOR_TOKEN=${'a1'.repeat(12)}`, ['possible_credential_material']],
    [`ghp_${'a'.repeat(36)}`, ['possible_credential_material']],
    ['See http://127.0.0.1:8080 for a raw trace.', ['possible_private_endpoint', 'possible_runtime_record']],
    ['VENDOR_TOKEN=$TOKEN at https://example.com/internal', []],
  ])('safety flags of %s', async (text, flags) => {
    const { entries, files } = await catalogOf({ 'memory.md': text });
    expect(entries['memory.md'].public_safety_flags).toEqual(flags);
    expect(files['memory.md'].status).toBe('parsed');
  });
});

describe('bad files', () => {
  const bomb = Array.from({ length: 30 }, (_, n) => `k${n + 1}: &k${n + 1} [*k${n}, *k${n}, *k${n}]`).join('\n');

  test.each([
    ['a.json', '{\n "SECRET" 1}', 'invalid JSON at line 2, column 11'],
    ['a.json', '{"a": SECRET}', 'invalid JSON'],
    ['a.json', `${'['.repeat(50_000)}${']'.repeat(50_000)}`, 'nested deeper'],
    ['a.yaml', `${'['.repeat(20_000)}${']'.repeat(20_000)}`, 'nested deeper'],
    ['a.yaml', 'a: 1\nb: SECRET: c', 'invalid YAML at line 2, column 4'],
    ['a.yaml', 'a: 1\n---\nb: 2', 'several YAML documents'],
    ['a.yaml', `k0: &k0 x\n${bomb}`, 'aliases expand'],
    ['a.md', `---\nk0: &k0 x\n${bomb}\n---\n`, 'aliases expand'],
    ['a.yaml', `k0: &k0 {a: b}\n${bomb.replace(/\[.*\]/g, '{<<: $&}')}`, 'aliases expand'],
    ['a.yaml', `a: &a ${'x'.repeat(100_000)}\ntags: [${'*a,'.repeat(50)}]`, 'aliases expand'],
    ['a.yaml', 'tags: &a [*a]', 'nested deeper'],
    ['a.md', '---\nname: a\ntags: [SECRET\n---\n', 'invalid YAML at line 4'],
    ['a.md', 'x'.repeat(2 * 2 ** 20 + 1), 'larger than the limit of 2 MiB'],
    ['a.yaml', 'a: b\n'.repeat(60_000), 'over the limit of 256 KiB'],
    ['a.yaml', `a: &a x\nb: [${'*a,'.repeat(1001)}]`, 'more than 1000 YAML aliases'],
    ['a.md', Buffer.from('\ufeffhello', 'utf16le'), 'not UTF-8'],
  ])('%# fails alone, and is not quoted', async (path, text, error) => {
    const { entries, files, out } = await catalogOf({ [path]: text, 'good.md': '# Good' });
    expect(files[path]).toMatchObject({ status: 'failed', error: expect.stringContaining(error) });
    expect(Object.keys(entries)).toEqual(['good.md']);
    expect(JSON.stringify(contents(out))).not.toContain('SECRET');
  });

  test.each([
    ['a.md', '---\nname: a\n', 'unterminated_frontmatter'],
    ['a.md', '---\n- a\n---\n', 'non_mapping_frontmatter'],
    ['a.json', '[1]', 'non_mapping_document'],
  ])('%s holding %j is partial', async (path, text, warning) => {
    const { files } = await catalogOf({ [`memory/${path}`]: text });
    expect(files[`memory/${path}`]).toMatchObject({ status: 'partial', warnings: [warning] });
  });

  test('links, pipes and other formats are skipped unread', async () => {
    const source = scratch({ 'run.sh': 'exit 1' });
    const outside = scratch({ 'a.md': '# Outside' });
    symlinkSync(outside, join(source, 'folder'));
    symlinkSync(join(outside, 'a.md'), join(source, 'link.md'));
    execFileSync('mkfifo', [join(source, 'pipe.md')]);
    const { diagnostics } = await catalogOf({}, {}, source);
    expect(diagnostics.summary).toMatchObject({ total_files_seen: 4, skipped: 4 });
  });

  test('linked skills are catalogued once, loops end, and any other link is said to be skipped', async () => {
    const source = scratch({ 'trim/notes.txt': '', 'real/SKILL.md': '# Real' });
    const outside = scratch({ 'glaze/SKILL.md': '# Glaze', 'trim.md': '# Trim', 'key.pem': 'secret', 'x/a.md': '' });
    const links = { glaze: 'glaze', again: 'glaze', 'trim/SKILL.md': 'trim.md', 'SKILL.md': 'key.pem', other: 'x' };
    for (const [link, target] of Object.entries(links)) symlinkSync(join(outside, target), join(source, link));
    symlinkSync(join(source, 'real'), join(outside, 'glaze/back'));
    symlinkSync('.', join(outside, 'glaze/loop'));
    const { index, diagnostics } = await catalogOf({}, {}, source);
    expect(index.entries.map(({ source_path }) => source_path)).toEqual([
      'again/SKILL.md',
      'real/SKILL.md',
      'trim/SKILL.md',
    ]);
    const skipped = diagnostics.files.filter(({ warnings }) => warnings.includes('link_not_followed'));
    expect(skipped.map(({ source_path }) => source_path)).toEqual([
      'SKILL.md',
      'again/back',
      'again/loop',
      'glaze',
      'other',
    ]);
  });

  test('G9: any text is catalogued or diagnosed, and steers neither a page nor a terminal', async () => {
    const piece = fc.constantFrom(
      ...'\n\n\r :-#`"[]{}&*<>|!\x1b\x9b\u202e',
      '---\n',
      'name: ',
      'tools: ',
      '## Purpose\n',
      'ab',
    );
    const text = fc.array(piece, { maxLength: 30, size: 'max' }).map((parts) => parts.join(''));
    const texts = fc.sample(
      fc.oneof(
        text,
        text.map((inside) => `---\nname: ${inside}\n---\n`),
      ),
      400,
    );
    const sources = Object.fromEntries(
      texts.map((text, at) => [`commands/<b>\x1b${at}.${at % 4 ? 'md' : 'yaml'}`, text]),
    );
    const result = await catalogOf(sources);
    const written = contents(result.out);
    expect(Object.keys(result.files)).toHaveLength(400);
    expect(Object.values(written).join('') + report(result)).not.toMatch(/[^\n\P{Cc}]|\u202e/u);
    expect(written['catalog.md']).not.toMatch(/[<>]|(?<!\\)[[\]*]/);
    expect(written['catalog.md'].match(/^#/gm)).toHaveLength(result.index.entry_count + 2);
  });
});

describe('the scan', () => {
  const TREE = ['a.md', 'b.json', 'docs/old/c.md', 'docs/d.md', 'node_modules/e.md', 'examples/generated-catalog/f.md'];

  test.each([
    [{}, 'a.md b.json docs/d.md docs/old/c.md'],
    [{ include: ['*.json', 'old'] }, 'b.json docs/old/c.md'],
    [{ include: ['docs/*.md'] }, 'docs/d.md docs/old/c.md'],
    [{ include: ['[!b].*'], exclude: ['?.json, ./docs/old/'] }, 'a.md docs/d.md'],
    [{ exclude: ['d*s/*l*/*'] }, 'a.md b.json docs/d.md'],
    [{ exclude: ['**/docs/**'] }, 'a.md b.json'],
    [{ include: ['**/*.md'], exclude: ['docs/**/d.md', '**/ld/*'] }, 'a.md docs/old/c.md'],
    [{ mayRead: (path) => !path.startsWith('docs/') }, 'a.md b.json'],
  ])('%o', async (options, expected) => {
    const { files } = await catalogOf(Object.fromEntries(TREE.map((path) => [path, '{}'])), options);
    expect(Object.keys(files).join(' ')).toBe(expected);
  });

  test.each(['include', 'exclude'])('braces in --%s are refused, as they would match nothing', async (option) => {
    await expect(catalogOf({}, { [option]: ['*.{md,json}'] })).rejects.toMatchObject({ code: 'invalid_pattern' });
  });

  test.runIf(process.platform === 'linux')('a name that is not UTF-8 is given as the cause', async () => {
    const source = scratch();
    writeFileSync(Buffer.from(`${source}/caf\xe9.md`, 'latin1'), '');
    expect((await catalogOf({}, {}, source)).diagnostics.files[0].error).toContain('its name is not UTF-8');
  });

  test('no-break spaces do not hide a heading', async () => {
    const entry = await entryOf('a.md', '##\u00a0When\u00a0to\u00a0use\n- Often');
    expect(entry.activation_triggers).toEqual(['Often']);
  });
});

describe('the output', () => {
  test('is the same bytes for the same input, and is never catalogued itself', async () => {
    vi.stubEnv('SOURCE_DATE_EPOCH', '');
    const source = scratch({ 'a.md': '# A' });
    const out = join(source, 'out');
    utimesSync(join(source, 'a.md'), 1000, 1000);
    const elsewhere = contents((await catalogOf({}, {}, source)).out);
    await catalog(source, { out });
    expect(contents(out)).toEqual(elsewhere);

    utimesSync(join(source, 'a.md'), 2000, 2000);
    await catalog(source, { out });
    expect(contents(out)).toEqual(elsewhere);

    writeFiles(source, { 'a.md': '# B' });
    utimesSync(join(source, 'a.md'), 3000, 3000);
    expect((await catalog(source, { out })).diagnostics.generated_at).toBe('1970-01-01T00:50:00Z');
    vi.stubEnv('SOURCE_DATE_EPOCH', '60');
    expect((await catalog(source, { out })).diagnostics.generated_at).toBe('1970-01-01T00:01:00Z');
    vi.stubEnv('SOURCE_DATE_EPOCH', 'today');
    await expect(catalog(source, { out })).rejects.toMatchObject({ code: 'invalid_date' });
  });

  test('never replaces a source, even through a link', async () => {
    const source = scratch({ 'a.md': '# A', 'docs/catalog.md': 'Mine' });
    for (const out of [source, join(source, 'docs')]) {
      await expect(catalog(source, { out })).rejects.toMatchObject({ code: 'invalid_output' });
    }
    const out = scratch();
    symlinkSync(join(source, 'a.md'), join(out, 'catalog.md'));
    await catalog(source, { out });
    expect(readFileSync(join(source, 'a.md'), 'utf8')).toBe('# A');
    expect(contents(join(source, 'docs'))).toEqual({ 'catalog.md': 'Mine' });
  });

  test('stays as it was when one file cannot be written, or the run is aborted', async () => {
    const [source, out] = [scratch({ 'a.md': '# A' }), scratch({ 'index.json': 'old' })];
    mkdirSync(join(out, 'catalog.md'));
    await expect(catalog(source, { out })).rejects.toMatchObject({ code: 'cannot_write' });
    expect(readdirSync(out)).toEqual(['catalog.md', 'index.json']);
    expect(readFileSync(join(out, 'index.json'), 'utf8')).toBe('old');
    await expect(catalog(source, { out: join(out, 'new'), signal: AbortSignal.abort() })).rejects.toThrow(/aborted/);
    expect(existsSync(join(out, 'new'))).toBe(false);
  });

  test('a long scan reports progress', async () => {
    const source = scratch({ 'a.md': '', 'b.md': '' });
    let now = 0;
    const clock = vi.spyOn(Date, 'now').mockImplementation(() => (now += 1000));
    const seen = [];
    await catalog(source, { out: scratch(), onProgress: (read, found) => seen.push(`${read}/${found}`) });
    clock.mockRestore();
    expect(seen).toEqual(['1/2', '2/2']);
  });
});

describe('validate', () => {
  test.each([
    ['index.json', (index) => delete index.entries[0].name, "/entries/0 must have required property 'name'"],
    ['index.json', (index) => (index.entries[0].extra = 1), 'additional properties ("extra")'],
    ['index.json', (index) => index.entry_count++, 'entry_count is 3, but there are 2'],
    ['index.json', (index) => (index.entries[0].source_path = 'x'), '"x" has no matching file'],
    ['overlap-report.json', (overlap) => (overlap.candidates[0].entry_ids[0] = 'x'), '"x" is not an entry'],
    ['overlap-report.json', (overlap) => (overlap.candidates[0].confidence = 2), 'must be <= 1'],
    ['diagnostics.json', (diagnostics) => diagnostics.summary.failed++, 'summary does not count'],
  ])('names a fault in %s: %#', async (name, damage, problem) => {
    const { out } = await catalogOf({ 'commands/a.md': '# Same', 'commands/b.md': '# Same' });
    const value = JSON.parse(contents(out)[name]);
    damage(value);
    writeFiles(out, { [name]: JSON.stringify(value) });
    const { problems } = await validate(out);
    expect(problems[0]).toMatch(`${name}: `);
    expect(problems[0]).toContain(problem);
  });
});
