// The record of what a runner on NATS last copied from the database. It names that very database, which no copy is, so
// its example is written out here.
import { existsSync } from 'node:fs';
import { join } from 'node:path';
import { expect, test } from 'vitest';
import { memoryOf } from '../../src/agents/memory.ts';
import { sharedMemoryWriter } from '../../src/agents/shared-memory.ts';
import { sha256 } from '../../src/core/index.ts';
import { identityOf, memoriesIn } from '../../src/store/index.ts';
import { scratch, writeFiles } from '../support/scratch.ts';
import { open } from '../support/stores.ts';

test('with a record of version 1, an edited memory is taken up, and not set aside as a stale copy', async () => {
  const root = scratch();
  const store = await open(join(root, 'runs.db'));
  const entry = '---\nQ: When do we release?\n';
  await memoriesIn(store).begin('clerk', { text: 'As copied\n', archived: 1 }, [{ messageId: null, text: entry }]);
  const memory = memoryOf({ root, agentsDir: join(root, 'agents'), db: store.location }, 'clerk');
  writeFiles(root, { 'agents/clerk/memory.md': 'As edited\n', 'agents/clerk/memory.archive.md': entry });
  writeFiles(memory.locks, {
    'memory-copy.json': `{"version":1,"store":${JSON.stringify(await identityOf(store))},"summaries":["${sha256('As copied\n')}"],"archived":1,"archiveBytes":${entry.length}}`,
  });

  await sharedMemoryWriter({ agent: 'clerk', memory, store }).refresh(new AbortController().signal);
  expect(await memoriesIn(store).summary('clerk')).toMatchObject({ text: 'As edited\n', archived: 1 });
  expect(existsSync(memory.setAside)).toBe(false);
});
