// The person's prompt goes on the conversation's timeline as a read, whose result is its text. A result is a body, so
// `agentrt prune` erases it.
import { randomBytes } from 'node:crypto';
import { mkdirSync, writeFileSync } from 'node:fs';
import { perform, Permits, toolWithSchema, uncheckedSchema } from '../../runtime/index.ts';
import type { Store } from '../../store/index.ts';
import { recorded } from './after.ts';
import type { HookEvent } from './event.ts';
import { heardFile, ownerOf, stateFolder, type Setting } from './setting.ts';
import { PROMPT_TOOL } from '../../operator/index.ts';

export async function recordPrompt(setting: Setting, store: Store, { session, members }: HookEvent): Promise<void> {
  const { host, agent, project } = setting;
  mkdirSync(stateFolder(project), { recursive: true, mode: 0o700 });
  writeFileSync(heardFile(setting), '\n');
  const described = { name: PROMPT_TOOL, description: 'What the person wrote', effect: 'read_only' } as const;
  const tool = toolWithSchema(described, uncheckedSchema({ type: 'object' }), {
    execute: () => recorded(members['prompt']),
  });
  const permits = new Permits({ store, name: ownerOf(agent), tools: [tool], policy: () => ({ outcome: 'allow' }) });
  const key = `${host.name}/${randomBytes(8).toString('hex')}`;
  await perform(permits, { key, scope: session, tool: tool.name, context: { host: host.name } }, {});
}
