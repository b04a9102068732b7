// Makes one call of a tool of the agent `me`, as the given user, and prints `{ result }` or `{ error }`.
import { join } from 'node:path';
import { readDeclaration } from '../../src/agents/team.ts';
import { toolboxFor } from '../../src/tools/index.ts';

const { root, uid, name, raw } = JSON.parse(process.argv[2]);
const agentsDir = join(root, 'agents');
const declaration = readDeclaration(agentsDir, 'me');
const { tools, policy } = toolboxFor({ declaration, root, agentsDir, db: join(root, '.agentrt/runs.db') });
const tool = tools.find((candidate) => candidate.name === name);
const { args } = await tool.parse(raw);

// The packages that a command needs are loaded by now, so this user need not be able to read the checkout.
if (uid !== process.getuid()) {
  process.setgroups([]);
  process.setgid(uid);
  process.setuid(uid);
}
try {
  const { outcome, reason, capability } = await policy({ tool: tool.definition, args });
  if (outcome !== 'allow') throw new Error(`${outcome}: ${reason}`);
  const result = await tool.code.execute(args, { capability, signal: new AbortController().signal });
  console.log(JSON.stringify({ result }));
} catch (error) {
  console.log(JSON.stringify({ error: error.message }));
}
