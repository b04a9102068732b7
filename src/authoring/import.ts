// Turns a Claude Code or Copilot agent file, or a skill, into the text of an AGENT.md.
import { readdirSync, realpathSync, statSync } from 'node:fs';
import { basename, dirname, join, relative, resolve } from 'node:path';
import { clip, sanitize } from '../core/index.ts';
import { isWithin, namesIn } from '../disk/index.ts';
import { MAX_FILE_BYTES, parseDocument, readSourceText } from '../librarian/index.ts';
import { parseDeclaration } from '../permissions/index.ts';
import { grantsFor, itemsOf } from './foreign-tools.ts';
import { permissionsBlock } from './front-matter.ts';
import type { Survey } from './survey.ts';

export interface Imported {
  readonly name: string;
  readonly text: string;
  /** A sentence for each thing that was left out or narrowed. */
  readonly notes: readonly string[];
}

type Keys = ReadonlyMap<string, unknown>;

const SKILL_FILE = /^skill\.md$/i;
const COPILOT_FILE = /\.(agent|chatmode)\.md$|(^|\/)\.github\/agents\/[^/]+$/i;
const FRONT_MATTER = /^\s*---[ \t]*\n(?:[^]*?\n)??(?:---|\.\.\.)[ \t]*(?:\n|$)/;
/** Keys as `parseDocument` spells them. */
const CARRIED = /^(name|description|model|tools|allowed_?tools|disallowed_?tools|max_?turns|agents)$/;
const WHY_NOT_CARRIED: readonly (readonly [RegExp, string])[] = [
  [/^permission_?mode$/, 'each change waits for approval until an auto rule covers it'],
  [/^hooks$/, 'no hook runs, so a check that one made is not made'],
  [/^mcp_?servers$/, 'review them with agentrt-proxy init, and name that config in "mcp:"'],
  [/^skills$/, 'import each, and add it to permissions.ask'],
  [/^handoffs$/, 'add the ask tool, and those agents to permissions.ask'],
];

/** The files that a path stands for: itself, or the agent files and skills in a folder. */
export function sourcesIn(path: string): string[] {
  if (!statSync(path, { throwIfNoEntry: false })?.isDirectory()) return [path];
  const entries = readdirSync(path, { withFileTypes: true }).sort((a, b) => (a.name < b.name ? -1 : 1));
  const skill = entries.find(({ name }) => SKILL_FILE.test(name));
  if (skill) return [join(path, skill.name)];
  const holdsAgents = basename(resolve(path)) === 'agents';
  return entries.flatMap((entry) => {
    const child = join(path, entry.name);
    if (entry.isDirectory()) return ['.git', 'node_modules'].includes(entry.name) ? [] : sourcesIn(child);
    const isAgent = COPILOT_FILE.test(entry.name) || (holdsAgents && /^(?!readme\.).*\.md$/i.test(entry.name));
    return isAgent ? [child] : namesIn(child).flatMap((name) => (SKILL_FILE.test(name) ? [join(child, name)] : []));
  });
}

const textAt = (keys: Keys, key: string): string => {
  const value = [keys.get(key)].flat()[0];
  return typeof value === 'string' ? value.trim() : '';
};

function nameOf(keys: Keys, file: string): string {
  const fromPath = SKILL_FILE.test(basename(file))
    ? basename(dirname(file))
    : basename(file).replace(/(\.agent|\.chatmode)?\.md$/i, '');
  const slug = (text: string): string =>
    text
      .normalize()
      .toLowerCase()
      .replace(/[^\p{L}\p{N}_]+/gu, '-')
      .slice(0, 60)
      .replace(/^-|-$/g, '');
  const name = slug(textAt(keys, 'name')) || slug(fromPath);
  if (name === '') throw new Error('it has no name that a folder can have; give it a "name:"');
  return name.toWellFormed();
}

/** Our setting for a model as Claude Code or Copilot names it, and a note if that is only a guess. */
function modelFor(given: string, isCopilot: boolean): [setting: string, note?: string] {
  const id = given
    .replace(/\(.*\)/, '')
    .trim()
    .toLowerCase()
    .replace(/\s+/g, '-');
  if (!isCopilot && (id === '' || id === 'inherit')) return ['claude'];
  if (!isCopilot && /^(sonnet|opus|haiku|fable|claude-[a-z\d-]+)(\[1m\])?$/.test(id)) return [`claude:${id}`];
  const provider = Object.entries({ anthropic: /^claude-/, openai: /^(gpt-|o\d)/, google: /^gemini-/ }).find(
    ([, form]) => form.test(id),
  )?.[0];
  if (!provider || !/^[\w.-]+$/.test(id)) {
    return [
      'builtin',
      `${given ? `the model ${given} is not known` : 'it names no model'}, so it has builtin; set "model:"`,
    ];
  }
  const setting = `${provider}:${provider === 'anthropic' ? id.replaceAll('.', '-') : id}`;
  return [
    setting,
    `the model ${given} is taken to be ${setting}, which needs a key of your own; check it with ask doctor --probe`,
  ];
}

/** What to add to a skill's role, or to tell the user, of the files beside its SKILL.md. */
function skillFiles(file: string, root: string): { role?: string; note?: string } {
  const folder = dirname(file);
  const others = SKILL_FILE.test(basename(file))
    ? namesIn(folder).filter((name) => name !== basename(file) && !name.startsWith('.'))
    : [];
  if (others.length === 0) return {};
  const real = realpathSync(folder);
  if (isWithin(root, real))
    return { role: `The files that these instructions name are in ${relative(root, real) || '.'}/.` };
  return {
    note: `the skill's other files (${clip(others.join(', '), 100)}) are outside the project; copy its folder in, and import it from there`,
  };
}

/** Throws an error whose message says what is wrong with the file. `model` replaces the file's own. */
export function importAgent(path: string, root: string, survey: Survey, model?: string): Imported {
  const file = resolve(path);
  if (!statSync(file, { throwIfNoEntry: false })) throw new Error('there is no such file');
  if (!/\.md$/i.test(file)) throw new Error('it is not a Markdown file');
  const saved = readSourceText(realpathSync(file), MAX_FILE_BYTES).text.replace(/\r\n?/g, '\n');
  const { keys, flaws } = parseDocument('markdown', saved);
  // Settings that cannot be read may be restrictions.
  if (flaws.includes('unterminated_frontmatter'))
    throw new Error('its front matter never ends; close it with a line of ---');
  if (flaws.includes('non_mapping_frontmatter')) throw new Error('its front matter is not a list of keys and values');
  const role = saved.replace(FRONT_MATTER, '').trim();
  if (role === '') throw new Error('it has no instructions after its front matter');

  const valueAt = (form: RegExp): unknown => [...keys].find(([key]) => form.test(key))?.[1] ?? undefined;
  const wanted = valueAt(/^(tools|allowed_?tools)$/);
  const agents = itemsOf(keys.get('agents')).filter((name) => /^[\w.-]+$/.test(name));
  const refused = itemsOf(valueAt(/^disallowed_?tools$/));
  const grants = grantsFor({ wanted: wanted === undefined ? undefined : itemsOf(wanted), refused, agents }, survey);
  const [setting, modelNote] = model ? [model] : modelFor(textAt(keys, 'model'), COPILOT_FILE.test(file));
  const skill = skillFiles(file, realpathSync(root));
  const maxTurns = Number(valueAt(/^max_?turns$/));
  const dropped = [...keys.keys()]
    .filter((key) => !CARRIED.test(key))
    .map((key) => {
      const why = WHY_NOT_CARRIED.find(([form]) => form.test(key))?.[1];
      return `the key ${key} is left out${why ? `: ${why}` : ''}`;
    });
  const placeholders = /\$ARGUMENTS|^!`/m.test(role) && 'its $ARGUMENTS and !`commands` stay as plain text';
  const notes = [...grants.notes, modelNote, skill.note, ...dropped, placeholders].flatMap((note) =>
    note ? [sanitize(clip(note, 400))] : [],
  );

  const name = nameOf(keys, file);
  const description = sanitize(clip(textAt(keys, 'description').replace(/\s+/g, ' '), 2000));
  const text = [
    '---',
    ...notes.map((note) => `# Not carried over: ${note}`),
    ...(description ? [`description: ${JSON.stringify(description)}`] : []),
    `model: ${/^[\w.-]+(:[\w.-]+)?$/.test(setting) ? setting : JSON.stringify(setting)}`,
    `tools: [${grants.tools.join(', ')}]`,
    permissionsBlock(grants.permissions),
    ...(Number.isSafeInteger(maxTurns) && maxTurns > 0 ? [`limits: { maxModelCalls: ${maxTurns} }`] : []),
    '---',
    `${[role, skill.role].filter(Boolean).join('\n\n')}\n`,
  ].join('\n');
  parseDeclaration(name, text);
  return { name, text, notes };
}
