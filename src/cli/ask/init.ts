import { appendFileSync, existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { basename, dirname, join, relative } from 'node:path';
import { startersFor, surveyProject } from '../../authoring/index.ts';
import { sanitize } from '../../core/index.ts';
import { namesIn, readText } from '../../disk/index.ts';
import type { Project } from '../../project/index.ts';
import { notify, print } from '../shared/index.ts';
import { EXIT, type Invocation } from './invocation.ts';

/** The rules for .gitignore. memory.md is not among them, since a team may want to review and share it. */
const STATE = ['inbox/', 'outbox/', '.pid', 'memory.log.md', 'memory.archive.md'];

/** Adds to the project's .gitignore the rules that are missing, and says whether there were any. */
export function ignoreState({ root, agentsDir }: Project, more: readonly string[] = []): boolean {
  const file = join(root, '.gitignore');
  const folder = basename(agentsDir).replace(/[\\*?[#!]/g, '\\$&');
  const rules = ['.agentrt/', 'shared/messages/events.jsonl', ...STATE.map((name) => `${folder}/*/${name}`), ...more];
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
export async function init({ project }: Invocation): Promise<number> {
  const { root, agentsDir } = project;
  const survey = await surveyProject(project);
  if (namesIn(agentsDir).some((name) => /\.(py|[cm]?[jt]s|rs|go)$/.test(name))) {
    const wayOut = 'to keep the team apart, move its folders to a new one beside this, and name that in AGENTS_DIR';
    notify(sanitize(`warning: ${relative('.', agentsDir)} holds source code, which no agent can change; ${wayOut}`));
  }
  const report = (verb: string, path: string): void => print(sanitize(`${verb.padEnd(8)}${relative('.', path)}`));
  for (const [name, text] of Object.entries(startersFor(survey))) {
    const file = join(agentsDir, name, 'AGENT.md');
    const isNew = !existsSync(file);
    // Shell scripts that exchange messages with an agent expect its inbox and outbox to exist.
    for (const box of ['inbox', 'outbox']) mkdirSync(join(dirname(file), box), { recursive: true });
    if (isNew) writeFileSync(file, text, { flag: 'wx' });
    report(isNew ? 'created' : 'kept', file);
  }
  report(
    ignoreState(project, survey.scratch.includes('.cache') ? ['.cache/'] : []) ? 'updated' : 'kept',
    join(root, '.gitignore'),
  );
  if (survey.languages.length > 0) {
    const found = `This looks like ${survey.languages.join(' and ')}: the source and tests are ${survey.write.join(', ')}`;
    print(`\n${sanitize(`${found}, and the tests run with ${survey.tests.join(' and ')}.`)}`);
  }
  print('\nTry: ask architect "what is this project?"');
  return EXIT.answered;
}
