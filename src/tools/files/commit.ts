import { randomUUID } from 'node:crypto';
import { fchmodSync, fchownSync, mkdirSync, renameSync, rmSync, unlinkSync, writeFileSync, type Stats } from 'node:fs';
import { dirname, join } from 'node:path';
import { messageOf, UnknownOutcomeError } from '../../core/index.ts';
import { synced } from '../../disk/index.ts';
import type { Located } from './workspace.ts';

export type Operation =
  | { readonly kind: 'write'; readonly file: Located; readonly content: Buffer; readonly mode?: number | undefined }
  | { readonly kind: 'move'; readonly source: Located; readonly file: Located }
  | { readonly kind: 'delete'; readonly file: Located };

/** The owner and group that the new file can take over from the old one. -1 leaves one as it is. */
function ownersOf({ uid, gid }: Stats): [number, number] {
  if (process.getuid?.() === 0) return [uid, gid];
  return [-1, process.getgroups?.().includes(gid) ? gid : -1];
}

function stage(draft: string, { file: { stats }, content, mode = stats?.mode }: Operation & { kind: 'write' }): void {
  synced(draft, 'wx', (descriptor) => {
    if (stats) fchownSync(descriptor, ...ownersOf(stats));
    if (mode !== undefined) fchmodSync(descriptor, mode & 0o777);
    writeFileSync(descriptor, content);
  });
}

/**
 * Carries the operations out and syncs them. New content is first written in full beside its file, so a full disk
 * changes nothing and no reader sees half a file. Once one has taken effect, a failure is an `UnknownOutcomeError`.
 * It is synchronous so that no other run of this process comes between a caller's check and the change. Gives
 * the folders that it made, from the project root.
 */
export function commit(operations: readonly Operation[]): string[] {
  const made: string[] = [];
  const drafts: string[] = [];
  const folders = new Set<string>();
  let done = 0;
  try {
    const steps = operations.map((operation) => {
      const { absolute, path } = operation.file;
      const topMade = mkdirSync(dirname(absolute), { recursive: true }) ?? absolute;
      for (let at = absolute; at.length >= topMade.length; at = dirname(at)) {
        folders.add(dirname(at));
        if (at !== absolute) made.push(path.slice(0, at.length - absolute.length));
      }
      if (operation.kind === 'delete') return () => unlinkSync(absolute);
      if (operation.kind === 'move') {
        folders.add(dirname(operation.source.absolute));
        return () => renameSync(operation.source.absolute, absolute);
      }
      const draft = join(dirname(absolute), `.agentrt-${randomUUID()}.tmp`);
      drafts.push(draft);
      stage(draft, operation);
      return () => renameSync(draft, absolute);
    });
    for (const step of steps) {
      step();
      done++;
    }
    for (const folder of folders) synced(folder, 'r');
    return made;
  } catch (error) {
    for (const draft of drafts.slice(done)) rmSync(draft, { force: true });
    if (done === 0) throw error;
    const changed = operations.slice(0, done).map(({ file }) => file.path);
    throw new UnknownOutcomeError(`failed after changing ${changed.join(', ')}: ${messageOf(error)}`, { cause: error });
  }
}
