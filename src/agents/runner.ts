import { readdirSync } from 'node:fs';
import { join } from 'node:path';
import { clip, messageOf } from '../core/index.ts';
import { readText } from '../disk/index.ts';
import { agentsIn } from '../project/index.ts';
import { createWakeup, isUnavailable, pause, watchFolder, type Delivery } from '../transport/index.ts';
import { loadAgent, reviewedVersion } from './baseline.ts';
import { bindStore, type Host } from './host.ts';
import { memoryWriterOf } from './memory-writer.ts';
import { serve } from './serve.ts';
import { backoffMs } from './watchdog.ts';

/** Questions that one agent works on at once. Those that wait for an approval or for another agent do not count. */
const MAX_ACTIVE = 4;
/** How long to wait after a change to AGENT.md, because an editor saves in several steps. */
const EDIT_SETTLE_MS = 100;

export interface Shutdown {
  /** Take no more questions, and finish those under way. */
  readonly drain: AbortSignal;
  /** Stop at once. The next server carries on whatever was under way. */
  readonly stop: AbortSignal;
}

/** Keeps one agent online until it is told to go. Throws if it cannot be served. */
export async function serveAgent(
  host: Host,
  name: string,
  shutdown: Shutdown,
  onUnavailable?: () => void,
): Promise<void> {
  const { declaration, model } = loadAgent(host.project, name, host.model);
  await bindStore(host, name);
  await memoryWriterOf(host, name).publish(shutdown.stop);
  const inbox = await host.transport.goOnline(name);
  const drain = AbortSignal.any([shutdown.drain, shutdown.stop, inbox.stopRequested]);
  for (const warning of declaration.warnings) host.report(name, warning, 'warning');
  host.report(name, `online, with the model ${model.name}`, 'info');

  const [serving, active] = [new Set<Promise<void>>(), new Set<Delivery>()];
  const slotFreed = createWakeup();
  const begin = (delivery: Delivery): void => {
    const onIdle = (): void => void (active.delete(delivery) && slotFreed.wake());
    const { id, body } = delivery.question;
    active.add(delivery);
    host.report(name, `processing ${id}: ${clip(body, 100)}`, 'info');
    const work = serve(host, delivery, { signal: AbortSignal.any([shutdown.stop]), drain, onIdle })
      .catch((error: unknown) => {
        if (!drain.aborted) host.report(name, `${id} stays in the inbox: ${messageOf(error)}`, 'warning');
        if (isUnavailable(error)) onUnavailable?.();
      })
      .finally(() => (serving.delete(work), onIdle()));
    serving.add(work);
  };

  for (let failures = 0; !drain.aborted;) {
    try {
      const delivery = active.size < MAX_ACTIVE ? await inbox.next(drain) : await slotFreed.wait(drain);
      if (delivery) begin(delivery);
      failures = 0;
    } catch (error) {
      host.report(name, `cannot read its inbox, and will try again: ${messageOf(error)}`, 'warning');
      await pause(backoffMs(++failures), drain);
    }
  }
  host.leaving.add(name);
  await Promise.all(serving);
  await inbox.close();
  host.leaving.delete(name);
  host.report(name, 'offline', 'info');
}

interface Member {
  /** The AGENT.md that it was last checked with. */
  source: string;
  readonly retire: AbortController;
  state: 'serving' | 'down' | 'refused';
  /** Why it was last refused, so that each reason is reported once. */
  problem?: string;
  readonly done: Promise<void>;
}

function foldersIn(agentsDir: string): string[] {
  try {
    return readdirSync(agentsDir, { withFileTypes: true })
      .filter((entry) => !entry.isFile())
      .map(({ name }) => join(agentsDir, name));
  } catch {
    return [];
  }
}

/** Keeps every agent of the project online, following their AGENT.md files as they come, change and go. */
export async function serveTeam(host: Host, shutdown: Shutdown): Promise<void> {
  const { agentsDir } = host.project;
  const ending = AbortSignal.any([shutdown.drain, shutdown.stop]);
  const members = new Map<string, Member>();
  const watches = new Map<string, () => void>();
  const changed = createWakeup();

  function startAgent(name: string, source: string, problem?: string): void {
    const retire = new AbortController();
    const drain = AbortSignal.any([shutdown.drain, retire.signal]);
    // A module is not watched, so a change that puts it outside the baseline shows only at the next question.
    const done = serveAgent(host, name, { ...shutdown, drain }, () => retire.abort()).then(
      () => {
        member.state = retire.signal.aborted ? 'refused' : 'down';
        changed.wake();
      },
      (error: unknown) => {
        [member.state, member.problem] = ['refused', messageOf(error)];
        if (member.problem !== problem) host.report(name, `not served: ${member.problem}`, 'warning');
      },
    );
    const member: Member = { source, retire, state: 'serving', done };
    members.set(name, member);
  }

  // Each question reads AGENT.md again, so an edit needs no restart. This only takes an agent offline when an edit
  // breaks its definition, and brings it back when one mends it.
  function review(name: string, isBaselineNew: boolean): void {
    const member = members.get(name);
    let source = '';
    try {
      source = readText(join(agentsDir, name, 'AGENT.md'));
      if (member?.state === 'serving' && (isBaselineNew || source !== member.source))
        loadAgent(host.project, name, host.model);
    } catch (error) {
      if (isUnavailable(error)) member?.retire.abort();
    }
    if (!member || member.state === 'refused' || (member.state === 'down' && source !== member.source)) {
      startAgent(name, source, member?.problem);
    } else member.source = source;
  }

  try {
    let baseline = reviewedVersion(host.project);
    while (!ending.aborted) {
      const folders = new Set([agentsDir, ...foldersIn(agentsDir)]);
      for (const [folder, unwatch] of watches) if (!folders.has(folder) && watches.delete(folder)) unwatch();
      for (const folder of folders) {
        const onChange = (file?: string): void =>
          void ((folder === agentsDir || file === 'AGENT.md') && changed.wake());
        if (!watches.has(folder)) watches.set(folder, watchFolder(folder, onChange));
      }
      const names = new Set(agentsIn(agentsDir));
      for (const [name, member] of members) if (!names.has(name)) member.retire.abort();
      const earlier = baseline;
      baseline = reviewedVersion(host.project);
      for (const name of names) review(name, baseline !== earlier);
      await changed.wait(ending);
      await pause(EDIT_SETTLE_MS, ending);
    }
  } finally {
    for (const unwatch of watches.values()) unwatch();
    for (const { retire } of members.values()) retire.abort();
    await Promise.all([...members.values()].map(({ done }) => done));
  }
}
