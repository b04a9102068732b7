import { join } from 'node:path';
import { expect, test } from 'vitest';
import { scratch } from '../../test/support/scratch.ts';
import { readDeclaration } from './team.ts';

test('the name of an agent is never a path', () => {
  const root = scratch({ 'AGENT.md': '', 'agents/a/AGENT.md': '' });
  for (const name of ['..', '../agents/a', '', 'b'])
    expect(() => readDeclaration(join(root, 'agents'), name)).toThrow('no agent');
});
