import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { sanitize } from '../../core/index.ts';
import { readText } from '../../disk/index.ts';
import { print } from '../shared/index.ts';
import { EXIT, type Invocation } from './invocation.ts';

const MODEL = `# builtin needs no set-up: it quotes your files. For real answers, name claude, ollama:<model>,
# llm:<model>, openai:<model> or cmd:<command line>.
model: builtin`;

const STARTERS: Record<string, string> = {
  architect: `---
description: Knows how this project is built, and why
${MODEL}
tools: [read_file, list_files, search, ask]
permissions:
  read: ["**"]
  ask: [product]
limits: { maxSteps: 30 }
---
You are the architect of this project. Answer from its code and documents, and cite them as path:line.
Say so when they do not settle the question. Ask product about what users need.
`,
  engineer: `---
description: Edits the source and runs the tests, in a sandbox, without asking
${MODEL}
tools: [read_file, list_files, search, write_file, edit_file, move_file, delete_file, run_command]
permissions:
  read: ["**"]
  write: ["src/**", "test/**"]
  exec: ["npm test", "npx vitest run", "git status", "git diff", "git log"]
  scratch: [coverage, node_modules/.vite, node_modules/.vite-temp]
auto: # Deleting a file still waits for approval.
  - { tool: write_file }
  - { tool: edit_file }
  - { tool: move_file }
  - { tool: run_command }
limits: { maxSteps: 60 }
---
You are the engineer of this project. Find the cause, make the smallest change that fixes it, and run the tests
with npm test. Report what you changed and what the tests said.
`,
  product: `---
description: Knows what this project is for, and for whom
${MODEL}
tools: [read_file, list_files, search]
permissions:
  read: ["**/*.md", "**/*.txt", "docs/**"]
limits: { maxSteps: 30 }
---
You are the product owner of this project. Answer questions about its purpose, users and scope from its
documents, and cite them as path:line.
`,
  scribe: `---
description: Answers, and files the answer under notes/ once you approve
${MODEL}
tools: [read_file, list_files, search, write_file]
permissions:
  read: ["**"]
  write: ["notes/**"]
limits: { maxSteps: 30 }
---
You are the scribe of this project. Answer from its files, and keep what is worth keeping as a short note under notes/.
`,
};

/** The rules for .gitignore. memory.md is not among them, since a team may want to review and share it. */
const STATE = ['inbox/', 'outbox/', '.pid', 'memory.log.md', 'memory.archive.md'];

/** Adds the rules that are missing, and says whether there were any. */
function ignore(file: string, rules: readonly string[]): boolean {
  const text = readText(file);
  const present = new Set(text.split('\n').map((line) => line.trim().replace(/^\//, '')));
  const missing = rules.filter((rule) => !present.has(rule));
  if (missing.length === 0) return false;
  const gap = text === '' ? '' : text.endsWith('\n') ? '\n' : '\n\n';
  const lines = `${gap}# What agents write as they run\n${missing.join('\n')}\n`;
  appendFileSync(file, text.includes('\r\n') ? lines.replaceAll('\n', '\r\n') : lines);
  return true;
}

/** Never overwrites a file. */
export function init({ project: { root, agentsDir } }: Invocation): number {
  const report = (verb: string, path: string): void => print(sanitize(`${verb.padEnd(8)}${relative('.', path)}`));
  for (const [name, text] of Object.entries(STARTERS)) {
    const file = join(agentsDir, name, 'AGENT.md');
    const isNew = !existsSync(file);
    // Shell scripts that exchange messages with an agent expect its inbox and outbox to exist.
    for (const box of ['inbox', 'outbox']) mkdirSync(join(dirname(file), box), { recursive: true });
    if (isNew) writeFileSync(file, text, { flag: 'wx' });
    report(isNew ? 'created' : 'kept', file);
  }
  const folder = basename(agentsDir).replace(/[\\*?[#!]/g, '\\$&');
  const rules = ['.agentrt/', 'shared/messages/events.jsonl', ...STATE.map((name) => `${folder}/*/${name}`)];
  report(ignore(join(root, '.gitignore'), rules) ? 'updated' : 'kept', join(root, '.gitignore'));
  print('\nTry: ask architect "what is this project?"');
  return EXIT.answered;
}
