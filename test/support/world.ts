import * as agentrt from '../../src/api/index.ts';
import { manualClock, scriptedAgent } from '../../src/api/testing.ts';
import { pendingApproval, runEvents } from '../../src/api/view.ts';
import { newLocation, open, sql } from './stores.ts';

export const call = (tool: string, args: unknown = {}) => ({ kind: 'tool_call', tool, args });
export const complete = (result: unknown = 'ok') => ({ kind: 'complete', result });

/** A promise with its ends exposed. */
export function deferred() {
  const ends = {};
  return Object.assign(new Promise((resolve, reject) => Object.assign(ends, { resolve, reject })), ends);
}

/** A store on a manual clock, with short ways to make tools, drivers and gates on it, and to decide. */
export async function world(kind: string) {
  const location = await newLocation(kind);
  const clock = manualClock();
  const store = await open(location, { clock });
  /** The arguments of every execution. */
  const effects = [];

  const tool = ({ execute = () => ({ receipt: 'r1' }), ...options } = {}) =>
    agentrt.defineTool({
      name: 'pay',
      description: 'Send money',
      input: { type: 'object' },
      effect: 'remote_mutation',
      execute: (args, context) => (effects.push(args), execute(args, context)),
      ...options,
    });
  const common = () => ({ store, tools: [tool()], policy: agentrt.defaultPolicy() });
  const shown = async (runId: string, more = {}) => {
    const { id, hash } = await pendingApproval(store, runId);
    return { runId, approvalId: id, hash, by: 'tester', ...more };
  };
  return {
    location,
    clock,
    store,
    effects,
    tool,
    shown,
    driver: ({ script = [call('pay', { amount: 5 }), complete()], ...options } = {}) =>
      agentrt.createDriver({ ...common(), agent: scriptedAgent(script), ...options }),
    gate: (options = {}) => agentrt.createGate({ ...common(), ...options }),
    approve: async (runId: string) => agentrt.approveShown(store, await shown(runId)),
    reject: async (runId: string, more = {}) => agentrt.rejectShown(store, await shown(runId, more)),
    resolve: async (runId: string, happened: boolean) => agentrt.resolveShown(store, await shown(runId, { happened })),
    sql: (text: string) => sql(location, text),
    /** As if each holder had been silent for its whole lease. */
    expireLeases: () => sql(location, 'UPDATE runs SET lease_expires_at = 0'),
    /** Lets time pass, a tenth of a second at a go, until `work` has settled. */
    async inTime(work: Promise<unknown>) {
      const timer = setInterval(() => clock.advance(100), 1);
      return work.finally(() => clearInterval(timer));
    },
    onlyRunId: async () => (await sql(location, 'SELECT id FROM runs'))[0].id,
    async events(runId: string, type?: string) {
      const events = [];
      for await (const event of runEvents(store, runId)) if (!type || event.type === type) events.push(event);
      return events;
    },
  };
}

export const allowAll = () => ({ outcome: 'allow' });
