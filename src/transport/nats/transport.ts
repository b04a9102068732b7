import { AgentrtError, cutMiddle, shellWord } from '../../core/index.ts';
import { agentsIn, type Project } from '../../project/index.ts';
import type { Pending, StoreName, Transport } from '../contract.ts';
import { objectIn, parseQuestion } from '../message.ts';
import { parseAddress } from './address.ts';
import { awaitAnswer, discard, lookup, send } from './boxes.ts';
import { readLog } from './event-log.ts';
import { readNotice } from './hold.ts';
import { claim, openInbox, presenceOf } from './inbox.ts';
import { openLink, type Link } from './link.ts';
import { unpack } from './parts.ts';
import { flush, get, maxRecordBytes, namesUnder, put, remove, wakeListeners } from './records.ts';
import { subjectOf } from './subjects.ts';

const QUESTIONS_PER_READ = 32;
/** Room for the note that `cutMiddle` adds. */
const CUT_NOTE_BYTES = 256;

async function bindStore(link: Link, agent: string, store: StoreName): Promise<void> {
  const subject = subjectOf('agent', agent);
  let stored = await get(link, subject);
  while (!stored) {
    await put(link, subject, JSON.stringify(store));
    stored = await get(link, subject);
  }
  const { identity, location } = objectIn(stored.text) ?? {};
  if (identity === store.identity) return;
  const problem =
    location === store.location
      ? `${agent} is served from another database by the name ${store.location}, and a restored, new or separate one ` +
        `could repeat its effects; to move the agent to this one`
      : `${agent} is served from the database ${String(location)}, and a second one could repeat its effects; ` +
        `set AGENTRT_DB to that one or, to move the agent`;
  throw new AgentrtError('other_store', `${problem}, stop its runners and run: ask forget ${shellWord(agent)}`);
}

async function shareMemoryLog(link: Link, agent: string, read: () => Promise<string>): Promise<void> {
  const subject = subjectOf('memory', agent);
  for (;;) {
    const shared = await get(link, subject);
    const text = cutMiddle(await read(), (await maxRecordBytes(link)) - CUT_NOTE_BYTES);
    if (text === (shared?.text ?? '') || (await put(link, subject, text, shared?.seq))) return;
  }
}

async function describePending(link: Link, agent: string, id: string): Promise<[seq: number, Pending] | undefined> {
  const [asked, notice] = await Promise.all([get(link, subjectOf('inbox', agent, id)), readNotice(link, agent, id)]);
  if (!asked) return undefined;
  const text = await unpack(link, asked.text);
  try {
    return [asked.seq, { id, question: parseQuestion(text, agent, id), ...(notice && { notice }) }];
  } catch {
    return [asked.seq, { id }];
  }
}

async function pending(link: Link, agent: string): Promise<Pending[]> {
  const ids = await namesUnder(link, subjectOf('inbox', agent));
  const found: [seq: number, Pending][] = [];
  while (ids.length > 0) {
    const some = await Promise.all(ids.splice(0, QUESTIONS_PER_READ).map((id) => describePending(link, agent, id)));
    found.push(...some.filter((one) => one !== undefined));
  }
  return found.sort(([a], [b]) => a - b).map(([, one]) => one);
}

/** Messages in the streams of a NATS server, for processes on any machine. It connects on first use. */
export function openNatsTransport(project: Project, url: string, env: NodeJS.ProcessEnv): Transport {
  const link = openLink(parseAddress(url), env);
  const boundStores = new Map<string, StoreName>();
  return {
    network: {
      location: link.location,
      async bindStore(agent, store) {
        await bindStore(link, agent, store);
        boundStores.set(agent, store);
      },
      async forget(agent) {
        for (const kind of ['memory', 'agent'] as const) await remove(link, subjectOf(kind, agent));
      },
      shareMemoryLog: (agent, read) => shareMemoryLog(link, agent, read),
    },

    send: (question) => send(link, question),
    lookup: (agent, id) => lookup(link, agent, id),
    awaitAnswer: (agent, id, waiting) => awaitAnswer(link, agent, id, waiting),
    discard: (answer) => discard(link, answer),

    claim: (agent, id) => claim(link, agent, id),
    goOnline: (agent) =>
      // The binding is checked repeatedly, since NATS may have lost its data, or the agent may have been moved to
      // another database while this runner was disconnected.
      openInbox(link, agent, async () => {
        const store = boundStores.get(agent);
        if (store) await bindStore(link, agent, store);
      }),
    async requestStop(agent) {
      await wakeListeners(link, subjectOf('stop', agent));
      await flush(link);
    },

    agents: async () =>
      [...new Set([...(await namesUnder(link, subjectOf('agent'))), ...agentsIn(project.agentsDir)])].sort(),
    presence: (agent) => presenceOf(link, agent),
    lastActive: async (agent) => (await get(link, `${subjectOf('log', agent)}.*.answer`))?.time,
    pending: (agent) => pending(link, agent),
    memoryLog: async (agent) => (await get(link, subjectOf('memory', agent)))?.text ?? '',
    messages: (options) => readLog(link, options),
    close: () => link.close(),
  };
}
