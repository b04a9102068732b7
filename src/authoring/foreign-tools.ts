// The tools of Claude Code and Copilot as ours, with the least permissions that fit them.
import { messageOf } from '../core/index.ts';
import { normalizeHost, normalizePrefix, projectGlob } from '../permissions/index.ts';
import type { Survey } from './survey.ts';

type Granting = 'read' | 'write' | 'exec' | 'network' | 'ask';

export interface Grants {
  readonly tools: readonly string[];
  readonly permissions: Readonly<Record<string, readonly string[]>>;
  /** What was left out or narrowed. */
  readonly notes: readonly string[];
}

/** Their names, in lower case and without separators; our tools; and the permission that a `Name(pattern)` gives. */
const EQUIVALENTS: readonly (readonly [RegExp, readonly string[], Granting])[] = [
  [/^(read|readfile|readreadfile|notebookread|view)$/, ['read_file'], 'read'],
  [/^(glob|ls|(search)?(filesearch|listdirectory))$/, ['list_files'], 'read'],
  [/^(grep|(search)?(textsearch|usages))$/, ['grep'], 'read'],
  [/^(search|(search)?codebase)$/, ['read_file', 'list_files', 'search', 'grep'], 'read'],
  [/^(write|(edit)?createfile|new)$/, ['write_file'], 'write'],
  [/^(edit|multiedit|notebookedit)$/, ['edit_file'], 'write'],
  [/^(edit)?editfiles$/, ['write_file', 'edit_file'], 'write'],
  [
    /^(bash|shell|execute|powershell|runcommands|(execute|runcommands)?(runinterminal|runtests))$/,
    ['run_command', 'read_output'],
    'exec',
  ],
  [/^(webfetch|fetch|web)$/, ['fetch_url'], 'network'],
  [/^(agent|task|customagent|(agent)?runsubagent)$/, ['ask'], 'ask'],
];
/** Git's data is read-only in the sandbox. */
const COMMITTING = /^\s*git +(add|commit)\b/;
const NEEDS_OUTSIDE = /^(git (push|pull|fetch|checkout|switch|merge|rebase|reset|stash|tag)|gh|docker|curl|ssh)\b/;
const SHELL_TOOLS = ['run_command', 'read_output', 'git_commit'];
const READING = ['Read', 'Glob', 'Grep', 'search'];

const PATTERN_READERS: Record<Granting, (pattern: string) => string[]> = {
  read: (pattern) => [projectGlob(pattern.replace(/^\.?\/(?!\/)/, ''))],
  write: (pattern) => PATTERN_READERS.read(pattern),
  exec: (pattern) => [normalizePrefix(pattern.replace(/(?<=.)(:| +)\*$/, ''))],
  network: (pattern) => [normalizeHost(pattern.replace(/^domain:/, ''))],
  ask: (pattern) => pattern.split(/[\s,]+/).filter((name) => /^[\w.-]+$/.test(name)),
};

/** The items of a list that may be one text, with commas or spaces between items but not within brackets. */
export function itemsOf(value: unknown): string[] {
  if (Array.isArray(value)) return value.flatMap(itemsOf);
  return typeof value === 'string'
    ? (value.replace(/^\s*(- |\[)|\]\s*$/gm, '').match(/[^\s,()'"]+(\([^)]*\))?/g) ?? [])
    : [];
}

function parse(item: string): {
  name: string;
  pattern: string | undefined;
  equivalent: (typeof EQUIVALENTS)[number] | undefined;
} {
  const [, name = item, pattern] = /^([^(]+)\((.*)\)$/s.exec(item) ?? [];
  const key = name.toLowerCase().replace(/[^a-z*]/g, '');
  if (key === 'bash' && COMMITTING.test(pattern ?? ''))
    return { name, pattern: undefined, equivalent: [COMMITTING, ['git_commit'], 'write'] };
  // Copilot's `edit` also makes files. Claude Code's `Edit` does not.
  const equivalent = EQUIVALENTS.find(([names]) => names.test(name === 'edit' ? 'editfiles' : key));
  return { name, pattern: pattern?.trim(), equivalent };
}

function whyNoEquivalent(item: string): string {
  const [, server, tool = '*'] =
    /^mcp__(.+?)(?:__(.+))?$/.exec(item) ??
    /^(?!(?:read|search|edit|execute|web|vscode)\/)(.+)\/(.+)$/.exec(item) ??
    [];
  if (!server) return `the tool ${item} has no equivalent`;
  return `the MCP tool ${item} needs a reviewed server: run agentrt-proxy init, name its config in "mcp:", and add ${server}/${tool} to tools`;
}

/** What a tool with no pattern gets, and what the user should know of that. */
function defaultsFor(
  { read, write, exec }: Survey,
  agents: readonly string[],
): Record<Granting, [readonly string[], string?]> {
  return {
    read: [read],
    write: [
      write,
      `it could write any file, and may now write ${write.join(', ')}; add to permissions.write what else it needs`,
    ],
    exec: [
      exec,
      `it could run any command, and may now run ${exec.join(', ')}; add to permissions.exec what else it needs`,
    ],
    network: [
      [],
      'it could fetch from any host, and now has no fetch_url; add that to tools, and the hosts to permissions.network',
    ],
    ask:
      agents.length > 0
        ? [agents]
        : [[], 'it could start any agent, and now has no ask; add that to tools, and the agents to permissions.ask'],
  };
}

/** `wanted` is undefined where the file names no tools, which to its own host means all of them. */
export function grantsFor(
  { wanted, refused, agents }: { wanted: string[] | undefined; refused: string[]; agents: string[] },
  survey: Survey,
): Grants {
  const isAll = wanted === undefined || wanted.includes('*');
  const notes = isAll ? ['it had every tool, and now only reads; add to tools and permissions what else it needs'] : [];
  // A commit is one thing that their shell does, so refusing either refuses both.
  const barred = refused
    .flatMap((item) => parse(item).equivalent?.[1] ?? [])
    .flatMap((tool) => (SHELL_TOOLS.includes(tool) ? SHELL_TOOLS : [tool]));
  for (const item of refused.filter((one) => one.includes('('))) {
    notes.push(`${item} cannot be refused by its pattern, so that whole tool is left out`);
  }
  const tools = new Set<string>();
  const granted: Record<Granting, Set<string>> = {
    read: new Set(),
    write: new Set(),
    exec: new Set(),
    network: new Set(),
    ask: new Set(),
  };
  const defaults = defaultsFor(survey, agents);

  for (const item of isAll ? READING : wanted) {
    const { pattern, equivalent } = parse(item);
    if (!equivalent) {
      notes.push(whyNoEquivalent(item));
      continue;
    }
    const [, ours, permission] = equivalent;
    if (ours.every((tool) => barred.includes(tool))) continue;
    try {
      const [entries, note] =
        pattern && pattern !== '*' ? [PATTERN_READERS[permission](pattern)] : defaults[permission];
      if (note) notes.push(note);
      for (const entry of entries) granted[permission].add(entry);
      if (entries.length > 0) for (const tool of ours) if (!barred.includes(tool)) tools.add(tool);
    } catch (error) {
      notes.push(`${item} is left out: ${messageOf(error)}`);
    }
  }

  for (const prefix of [...granted.exec].filter((one) => NEEDS_OUTSIDE.test(one))) {
    notes.push(
      `${prefix} runs in the sandbox, with no network and git's data read-only; if it needs those, move it to permissions.unconfined`,
    );
  }
  // A command needs to see the project, and an edit the file that it changes.
  const mustRead = tools.has('run_command')
    ? survey.read
    : tools.has('edit_file') || tools.has('git_commit')
      ? [...granted.write]
      : [];
  const { read, write, exec, network, ask } = granted;
  const { scratch, toolchains } = tools.has('run_command') ? survey : { scratch: [], toolchains: [] };
  const permissions = {
    read: [...(read.size > 0 ? read : mustRead)],
    write: [...write],
    exec: [...exec],
    scratch,
    toolchains,
    network: [...network],
    ask: [...ask],
  };
  return { tools: [...tools], permissions, notes: [...new Set(notes)] };
}
