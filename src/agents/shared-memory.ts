// The memory of an agent with runners on several machines: the store holds it, and each runner's files are copies.
import { existsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, parseJson, sha256 } from '../core/index.ts';
import { appendSynced, readText, replaceFile } from '../disk/index.ts';
import { identityOf, memoriesIn, type Store, type Summary } from '../store/index.ts';
import { type Network } from '../transport/index.ts';
import { entriesOf, entryFor, messageIdOf, whileLocked, type Memory, type MemoryWriter } from './memory.ts';

const COPY_RECORD_VERSION = 1;

interface Shared {
  readonly agent: string;
  readonly memory: Memory;
  readonly store: Store;
  readonly network: Network;
}

/** A record of what was last copied to this folder. It distinguishes a file that a person edited from a stale copy. */
interface CopyRecord {
  readonly version: number;
  readonly store: string;
  /**
   * The hashes that an unedited memory.md can have: the old and the new one while it is being replaced, and otherwise
   * one.
   */
  readonly summaries: readonly string[];
  readonly archived: number;
  readonly archiveBytes: number;
}

const copyRecordPath = ({ locks }: Memory): string => join(locks, 'memory-copy.json');
const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const entriesIn = (path: string): string[] => entriesOf(readText(path)).map((text) => text.replace(/\n?$/, '\n'));

function readCopyRecord(memory: Memory, store: string): CopyRecord | undefined {
  const found = parseJson(readText(copyRecordPath(memory)));
  const isValid = isObject(found) && found['version'] === COPY_RECORD_VERSION && found['store'] === store;
  return isValid ? (found as unknown as CopyRecord) : undefined;
}

/** Fills the store from this folder's files, unless the store already has a memory for the agent. */
async function seedStore({ agent, memory, store }: Shared): Promise<void> {
  const [text, archive] = [readText(memory.distilled), entriesIn(memory.archive)];
  const seen = new Set<string | null>();
  const entries = [...archive, ...entriesIn(memory.log)].map((entry) => {
    const id = messageIdOf(entry);
    const messageId = seen.has(id) ? null : id;
    seen.add(id);
    return { messageId, text: entry };
  });
  if (text !== '' || entries.length > 0)
    await memoriesIn(store).begin(agent, { text, archived: archive.length }, entries);
}

/** Stores any edit that a person made to memory.md, and gives the stored summary. */
async function summaryAfterEdit({ agent, memory, store }: Shared, lastCopy: CopyRecord | undefined): Promise<Summary> {
  for (;;) {
    const stored = await memoriesIn(store).summary(agent);
    const text = readText(memory.distilled);
    const isEdited = lastCopy && existsSync(memory.distilled) && !lastCopy.summaries.includes(sha256(text));
    if (!isEdited || text === stored.text) return stored;
    if (await memoriesIn(store).replace(agent, { ...stored, text })) return { ...stored, text };
  }
}

/**
 * Brings the files up to date with the store. Any text that only the files have is first saved in `memory.setAside`.
 */
async function copyToFiles(shared: Shared): Promise<void> {
  const { agent, memory, store } = shared;
  const identity = await identityOf(store);
  let lastCopy = readCopyRecord(memory, identity);
  if (!lastCopy) await seedStore(shared);
  const summary = await summaryAfterEdit(shared, lastCopy);
  // The store was restored from a backup, or the archive file was shortened. Copy the whole archive again.
  if (lastCopy && (lastCopy.archived > summary.archived || lastCopy.archiveBytes > sizeOf(memory.archive)))
    lastCopy = { ...lastCopy, archived: 0, archiveBytes: 0 };
  const { summaries = [], archived = 0, archiveBytes = 0 } = lastCopy ?? {};
  const entries = await memoriesIn(store).entries(agent, archived);

  const [known, before] = [new Set(entries), readText(memory.distilled)];
  const local = [...(archiveBytes === 0 ? entriesIn(memory.archive) : []), ...entriesIn(memory.log)];
  const strays = local.filter((entry) => !known.has(entry));
  if (before !== '' && before !== summary.text && !summaries.includes(sha256(before))) strays.unshift(`${before}\n`);
  if (strays.length > 0) appendSynced(memory.setAside, strays.join(''));

  const saveCopyRecord = (changes: Partial<CopyRecord>): void => {
    const text = JSON.stringify({
      version: COPY_RECORD_VERSION,
      store: identity,
      summaries,
      archived,
      archiveBytes,
      ...changes,
    });
    if (text !== readText(copyRecordPath(memory))) replaceFile(copyRecordPath(memory), text);
  };
  if (before !== summary.text) {
    saveCopyRecord({ summaries: [before, summary.text].map((text) => sha256(text)) });
    replaceFile(memory.distilled, summary.text);
  }
  const moved = entries.splice(0, summary.archived - archived).join('');
  if (moved !== '' || archiveBytes === 0) {
    // Drop whatever an earlier copy appended before it crashed.
    if (sizeOf(memory.archive) > archiveBytes) truncateSync(memory.archive, archiveBytes);
    if (moved !== '') appendSynced(memory.archive, moved);
  }
  if (readText(memory.log) !== entries.join('')) replaceFile(memory.log, entries.join(''), { sync: false });
  saveCopyRecord({
    summaries: [sha256(summary.text)],
    archived: summary.archived,
    archiveBytes: archiveBytes + Buffer.byteLength(moved),
  });
}

export function sharedMemoryWriter(shared: Shared): MemoryWriter {
  const { agent, memory, store, network } = shared;
  const copy = (signal: AbortSignal): Promise<void> => whileLocked(memory, signal, () => copyToFiles(shared));
  const readLog = async ({ archived }: Summary): Promise<string[]> => memoriesIn(store).entries(agent, archived);
  const publish = async (signal: AbortSignal): Promise<void> => {
    await copy(signal);
    await network.shareMemoryLog(agent, async () => (await readLog(await memoriesIn(store).summary(agent))).join(''));
  };
  return {
    refresh: copy,
    publish,
    async remember(question, answer, { signal }) {
      await memoriesIn(store).add(agent, { messageId: question.id, text: entryFor(question, answer) });
      await publish(signal);
    },
    async saveDistilled({ before, after, trimmed }, signal) {
      await copy(signal);
      const stored = await memoriesIn(store).summary(agent);
      const log = await readLog(stored);
      const isCurrent = stored.text === before && trimmed.every((entry, at) => entry === log[at]);
      const summary = { ...stored, text: after, archived: stored.archived + trimmed.length };
      const isSaved = isCurrent && (await memoriesIn(store).replace(agent, summary));
      await publish(signal);
      return isSaved;
    },
  };
}
