import { existsSync, mkdirSync, writeFileSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { importAgent, sourcesIn, surveyProject, type Imported } from '../../authoring/index.ts';
import { messageOf, sanitize, shellWord } from '../../core/index.ts';
import { readText } from '../../disk/index.ts';
import { chooseModel } from '../../models/index.ts';
import { baselinePath, type Project } from '../../project/index.ts';
import { notify, print } from '../shared/index.ts';
import { ignoreState } from './init.ts';
import { EXIT, type Invocation } from './invocation.ts';

/** Never overwrites a file. */
function save({ agentsDir }: Project, { name, text, notes }: Imported, source: string): void {
  const file = join(agentsDir, name, 'AGENT.md');
  const shown = relative('.', file);
  if (readText(file) === text) return print(sanitize(`kept    ${shown}`));
  if (existsSync(file))
    throw new Error(`there is an agent ${name} already; rename that, or change this file's "name:"`);
  mkdirSync(dirname(file), { recursive: true });
  writeFileSync(file, text, { flag: 'wx' });
  print(sanitize(`created ${shown}, from ${source}`));
  for (const note of notes) print(`        not carried over: ${note}`);
}

/** A file that cannot be imported does not stop the others. */
export async function importAgents({ project, flags }: Invocation, paths: string[]): Promise<number> {
  if (flags.model !== undefined) chooseModel(flags.model, project.root, process.env);
  const survey = await surveyProject(project);
  let [imported, failures] = [0, 0];
  const fail = (path: string, problem: string): void => {
    failures++;
    notify(sanitize(`error: ${path}: ${problem}`));
  };
  for (const path of paths) {
    const sources = sourcesIn(path);
    if (sources.length === 0) fail(path, 'it holds no SKILL.md, *.agent.md or agents/*.md; name the files themselves');
    for (const source of sources) {
      try {
        save(project, importAgent(source, project.root, survey, flags.model), source);
        imported++;
      } catch (error) {
        fail(source, messageOf(error));
      }
    }
  }
  if (imported > 0) {
    if (ignoreState(project)) print(sanitize(`updated ${relative('.', join(project.root, '.gitignore'))}`));
    const baseline = relative('.', baselinePath(project.agentsDir));
    const accept = existsSync(baseline)
      ? `, and accept them with: agentrt manifest generate --out ${shellWord(baseline)}`
      : '';
    print(`\n${sanitize(`Read what each may do, check them with "ask doctor"${accept}`)}`);
  }
  return failures > 0 ? EXIT.noAnswer : EXIT.answered;
}
