// Trying the sandbox takes half as long as starting Node, so a trial that succeeded is noted for a while.
import { mkdirSync, statSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { readText } from '../../disk/index.ts';
import type { Project } from '../../project/index.ts';
import { assumeWorking, findSandbox } from '../../tools/hosted/index.ts';
import { stateFolder } from './setting.ts';

const TRUSTED_MS = 300_000;

/** A note that has become wrong lets nothing out: the command is permitted for the sandbox, and fails without one. */
export async function recallSandbox(project: Project): Promise<void> {
  const file = join(stateFolder(project), 'sandbox');
  const ageMs = Date.now() - (statSync(file, { throwIfNoEntry: false })?.mtimeMs ?? 0);
  if (Math.abs(ageMs) < TRUSTED_MS) return assumeWorking(readText(file));
  const sandbox = await findSandbox(project.root);
  if ('missing' in sandbox) return;
  mkdirSync(stateFolder(project), { recursive: true, mode: 0o700 });
  writeFileSync(file, sandbox.bwrap);
}
