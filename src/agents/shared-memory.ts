// The memory of an agent with runners on several machines: the store holds it, and each runner's files are copies.
import { existsSync, statSync, truncateSync } from 'node:fs';
import { join } from 'node:path';
import { isObject, parseJson, sha256 } from '../core/index.ts';
import { appendSynced, readText, replaceFile } from '../disk/index.ts';
import type { Store, Summary } from '../store/index.ts';
import { type Network } from '../transport/index.ts';
import { entriesOf, entryFor, sealOf, whileLocked, type Memory, type MemoryWriter } from './memory.ts';

const RECEIPT_VERSION = 1;

interface Shared {
  readonly agent: string;
  readonly memory: Memory;
  readonly store: Store;
  readonly network: Network;
}

/** What was last copied to this folder, which tells a person's edit from a stale copy. */
interface Receipt {
  readonly version: number;
  readonly store: string;
  /** Hashes of memory.md: two while it is being replaced. */
  readonly summaries: readonly string[];
  readonly archived: number;
  readonly archiveBytes: number;
}

const receiptPath = ({ locks }: Memory): string => join(locks, 'memory-copy.json');
const sizeOf = (path: string): number => statSync(path, { throwIfNoEntry: false })?.size ?? 0;
const entriesIn = (path: string): string[] => entriesOf(readText(path)).map((text) => text.replace(/\n?$/, '\n'));

function readReceipt(memory: Memory, store: string): Receipt | undefined {
  const found = parseJson(readText(receiptPath(memory)));
  const isValid = isObject(found) && found['version'] === RECEIPT_VERSION && found['store'] === store;
  return isValid ? (found as unknown as Receipt) : undefined;
}

/** The first folder that has any memory gives it to the store. */
async function offerFiles({ agent, memory, store }: Shared): Promise<void> {
  const [text, archive] = [readText(memory.distilled), entriesIn(memory.archive)];
  const seen = new Set<string | null>();
  const entries = [...archive, ...entriesIn(memory.log)].map((entry) => {
    const id = sealOf(entry);
    const messageId = seen.has(id) ? null : id;
    seen.add(id);
    return { messageId, text: entry };
  });
  if (text !== '' || entries.length > 0) await store.memories.begin(agent, { text, archived: archive.length }, entries);
}

/** The stored summary, once it has taken up any edit of memory.md. */
async function summaryAfterEdit({ agent, memory, store }: Shared, receipt: Receipt | undefined): Promise<Summary> {
  for (;;) {
    const stored = await store.memories.summary(agent);
    const text = readText(memory.distilled);
    const isEdited = receipt && existsSync(memory.distilled) && !receipt.summaries.includes(sha256(text));
    if (!isEdited || text === stored.text) return stored;
    if (await store.memories.replace(agent, { ...stored, text })) return { ...stored, text };
  }
}

/** Brings the files up to date. What they hold that the store does not is set aside first. */
async function copyToFiles(shared: Shared): Promise<void> {
  const { agent, memory, store } = shared;
  const identity = await store.identity();
  let receipt = readReceipt(memory, identity);
  if (!receipt) await offerFiles(shared);
  const summary = await summaryAfterEdit(shared, receipt);
  // The store was restored from a backup, or the archive was cut: it is copied anew.
  if (receipt && (receipt.archived > summary.archived || receipt.archiveBytes > sizeOf(memory.archive)))
    receipt = { ...receipt, archived: 0, archiveBytes: 0 };
  const { summaries = [], archived = 0, archiveBytes = 0 } = receipt ?? {};
  const entries = await store.memories.entries(agent, archived);

  const [known, before] = [new Set(entries), readText(memory.distilled)];
  const local = [...(archiveBytes === 0 ? entriesIn(memory.archive) : []), ...entriesIn(memory.log)];
  const strays = local.filter((entry) => !known.has(entry));
  if (before !== '' && before !== summary.text && !summaries.includes(sha256(before))) strays.unshift(`${before}\n`);
  if (strays.length > 0) appendSynced(memory.setAside, strays.join(''));

  const saveReceipt = (changes: Partial<Receipt>): void => {
    const text = JSON.stringify({
      version: RECEIPT_VERSION,
      store: identity,
      summaries,
      archived,
      archiveBytes,
      ...changes,
    });
    if (text !== readText(receiptPath(memory))) replaceFile(receiptPath(memory), text);
  };
  if (before !== summary.text) {
    saveReceipt({ summaries: [before, summary.text].map((text) => sha256(text)) });
    replaceFile(memory.distilled, summary.text);
  }
  const moved = entries.splice(0, summary.archived - archived).join('');
  if (moved !== '' || archiveBytes === 0) {
    // A copy that a crash cut short may have appended them already.
    if (sizeOf(memory.archive) > archiveBytes) truncateSync(memory.archive, archiveBytes);
    if (moved !== '') appendSynced(memory.archive, moved);
  }
  if (readText(memory.log) !== entries.join('')) replaceFile(memory.log, entries.join(''), { sync: false });
  saveReceipt({
    summaries: [sha256(summary.text)],
    archived: summary.archived,
    archiveBytes: archiveBytes + Buffer.byteLength(moved),
  });
}

export function sharedMemoryWriter(shared: Shared): MemoryWriter {
  const { agent, memory, store, network } = shared;
  const copy = (signal: AbortSignal): Promise<void> => whileLocked(memory, signal, () => copyToFiles(shared));
  const readLog = async ({ archived }: Summary): Promise<string[]> => store.memories.entries(agent, archived);
  const publish = async (signal: AbortSignal): Promise<void> => {
    await copy(signal);
    await network.shareMemoryLog(agent, async () => (await readLog(await store.memories.summary(agent))).join(''));
  };
  return {
    refresh: copy,
    publish,
    async remember(question, answer, { signal }) {
      await store.memories.add(agent, { messageId: question.id, text: entryFor(question, answer) });
      await publish(signal);
    },
    async saveDistilled({ before, after, trimmed }, signal) {
      await copy(signal);
      const stored = await store.memories.summary(agent);
      const log = await readLog(stored);
      const isCurrent = stored.text === before && trimmed.every((entry, at) => entry === log[at]);
      const summary = { ...stored, text: after, archived: stored.archived + trimmed.length };
      const isSaved = isCurrent && (await store.memories.replace(agent, summary));
      await publish(signal);
      return isSaved;
    },
  };
}
