import { randomUUID } from 'node:crypto';
import { fchmodSync, fchownSync, mkdirSync, renameSync, rmSync, unlinkSync, writeFileSync } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UnknownOutcomeError } from '../../core/index.ts';
import { synced } from '../../disk/index.ts';
import type { Located } from './workspace.ts';

export type Operation =
  | { readonly kind: 'write'; readonly file: Located; readonly content: string }
  | { readonly kind: 'move'; readonly source: Located; readonly file: Located }
  | { readonly kind: 'delete'; readonly file: Located };

function stage(draft: string, { stats }: Located, content: string): void {
  synced(draft, 'wx', (descriptor) => {
    if (stats && process.getuid?.() === 0) fchownSync(descriptor, stats.uid, stats.gid);
    if (stats) fchmodSync(descriptor, stats.mode & 0o777);
    writeFileSync(descriptor, content);
  });
}

/**
 * Carries the operations out and syncs them. New content is first written in full beside its file, so a full disk
 * changes nothing and no reader sees half a file. Once one has taken effect, a failure is an `UnknownOutcomeError`.
 * It is synchronous so that no other run of this process comes between a caller's check and the change.
 */
export function commit(operations: readonly Operation[]): void {
  const drafts: string[] = [];
  const folders = new Set<string>();
  let done = 0;
  try {
    const steps = operations.map((operation) => {
      const { absolute } = operation.file;
      const topMade = mkdirSync(dirname(absolute), { recursive: true }) ?? absolute;
      for (let at = absolute; at.length >= topMade.length; at = dirname(at)) folders.add(dirname(at));
      if (operation.kind === 'delete') return () => unlinkSync(absolute);
      if (operation.kind === 'move') {
        folders.add(dirname(operation.source.absolute));
        return () => renameSync(operation.source.absolute, absolute);
      }
      const draft = join(dirname(absolute), `.agentrt-${randomUUID()}.tmp`);
      drafts.push(draft);
      stage(draft, operation.file, operation.content);
      return () => renameSync(draft, absolute);
    });
    for (const step of steps) {
      step();
      done++;
    }
    for (const folder of folders) synced(folder, 'r');
  } catch (error) {
    for (const draft of drafts.slice(done)) rmSync(draft, { force: true });
    if (done === 0) throw error;
    const changed = operations.slice(0, done).map(({ file }) => file.path);
    throw new UnknownOutcomeError(`failed after changing ${changed.join(', ')}: ${messageOf(error)}`, { cause: error });
  }
}
