// Virtual time, processes that crash and freeze, and the faulty way from each process to the one database.
import { setImmediate as turn } from 'node:timers/promises';
import { seeded } from '../support/random.mjs';

const EPOCH = Date.UTC(2026, 0, 1);
export const LEASE_MS = 300;
/** Far more than any schedule needs: one that gets here will never end. */
const MAX_ACTIONS = 20_000;

const BEFORE_COMMIT = ['crash_before_commit', 'freeze_before_commit', 'failed_commit'];
const AFTER_COMMIT = ['crash_after_commit', 'freeze_after_commit', 'ambiguous_commit', 'stop'];
const AT_READ = ['failed_read', 'stop'];

const RUNS = `SELECT id, status, steps, model_calls, pending_approval_id, lease_holder, lease_expires_at,
  (SELECT MAX(seq) FROM events) FROM runs`;

export class World {
  /** All that happened, in order. With the database, it is all that the checker sees. */
  facts = [];
  processes = [];
  timeMs = 0;
  #clockErrorMs = 0;
  #agenda = [];
  #odds = new Map();
  #ids = 0;

  constructor(runtime, database, seed) {
    this.runtime = runtime;
    this.database = database;
    this.random = seeded(seed);
    this.stormMs = this.random.pick([300, 1000, 2000]);
  }

  now = () => EPOCH + this.timeMs + this.#clockErrorMs;
  newId = () => (++this.#ids).toString(16).padStart(32, '0');
  note = (type, fact) => void this.facts.push({ type, ...fact });

  /** Whether a fault of this kind strikes now. Each schedule leaves out some kinds and stresses others. */
  strikes(kind, usualOdds) {
    if (this.timeMs >= this.stormMs) return false;
    if (!this.#odds.has(kind)) this.#odds.set(kind, this.random.pick([0, 0, 1, 1, 3]));
    return this.random.chance(usualOdds * this.#odds.get(kind));
  }

  /** As `strikes`, for the first of `kinds` that does, which it notes and gives. */
  fault(kinds, usualOdds, process) {
    const kind = kinds.find((each) => this.strikes(each, usualOdds));
    if (kind) this.note('fault', { kind, process: process?.id });
    return kind;
  }

  jumpClock(byMs) {
    this.#clockErrorMs += byMs;
  }

  /** Gives the function that cancels it. */
  after(delayMs, act, process) {
    const action = { atMs: this.timeMs + Math.max(0, Math.ceil(delayMs)), act, process };
    this.#agenda.splice(this.#agenda.findLastIndex(({ atMs }) => atMs > action.atMs) + 1, 0, action);
    return () => void (action.act = undefined);
  }

  /** Acts until nothing is left to do. */
  async run() {
    for (let count = 0; count < MAX_ACTIONS;) {
      const action = this.#agenda.pop();
      if (!action) break;
      const { atMs, act, process } = action;
      if (!act || process?.dead) continue;
      this.timeMs = atMs;
      if (process?.thawsAtMs > atMs) {
        this.after(process.thawsAtMs - atMs, () => action.act?.(), process);
        continue;
      }
      count++;
      await act();
      // One turn for what the action set off, one for a read's outcome, which waits a turn for a commit to share, and
      // one for the store, which gathers its writes over a turn.
      await turn();
      await turn();
      await turn();
    }
    for (const process of this.processes) process.store.watcher.close();
  }
}

export class Process {
  dead = false;
  thawsAtMs = 0;
  /** Aborts the work under way, as a caller's signal does. */
  stopper = new AbortController();
  #listener;
  #told = false;

  /** `main` starts now, and again in a new process after a crash. */
  constructor(world, main) {
    this.world = world;
    this.main = main;
    this.id = world.processes.push(this);
    const backend = {
      location: 'simulation',
      fingerprint: async () => 'simulation',
      // The real timer never fires: `listen` stands in for it, in virtual time.
      pollMs: 2 ** 30,
      listen: (listener) => (this.#listener = listener),
      query: (sql, params) => this.#request((settle) => this.#query(sql, params, settle)),
      commit: (writes) => this.#request((settle) => this.#commit(writes, settle)),
    };
    this.store = new world.runtime.Store(backend, { now: world.now, after: this.after }, world.newId);
    this.after(world.random.below(10), () => void main(this));
  }

  after = (delayMs, act) => this.world.after(delayMs, act, this);
  sleep = (delayMs) => new Promise((resolve) => this.after(delayMs, resolve));
  note = (type, fact) => this.world.note(type, { process: this.id, ...fact });
  observer = ({ seq, hash }) => this.note('observed', { seq, hash });

  /** Applies the fault, if it is one that befalls a process. */
  suffer(fault = '') {
    const { world } = this;
    if (fault.startsWith('crash')) {
      this.dead = true;
      world.after(world.random.below(LEASE_MS), () => void new Process(world, this.main));
    } else if (fault.startsWith('freeze')) {
      this.thawsAtMs = world.timeMs + world.random.below(3 * LEASE_MS);
    } else if (fault === 'stop') {
      const { stopper } = this;
      this.stopper = new AbortController();
      stopper.abort();
    }
  }

  #request(serve) {
    return new Promise((resolve, reject) => {
      const fail = () => reject(new this.world.runtime.AgentrtError('store_failed', 'injected'));
      this.after(this.world.random.below(4), () => serve({ resolve, fail }).catch(reject));
    });
  }

  async #query(sql, params, { resolve, fail }) {
    const fault = this.world.fault(AT_READ, 0.005, this);
    this.suffer(fault);
    if (fault !== 'failed_read') return resolve(await this.world.database.query(sql, params));
    // If this was a look for changes, the real timer would look again.
    this.#tell();
    fail();
  }

  async #commit(writes, settle) {
    const { world } = this;
    const before = world.fault(BEFORE_COMMIT, 0.015, this);
    this.suffer(before);
    if (before === 'failed_commit') return settle.fail();
    if (before) return void this.after(0, () => this.#commit(writes, settle).catch(settle.fail));

    const results = await world.database.commit(writes);
    this.note('commit', { now: world.now(), writes: writes.length, runs: await world.database.query(RUNS) });
    if (results.some((events) => events?.length)) for (const other of world.processes) other.#tell();
    const after = world.fault(AFTER_COMMIT, 0.015, this);
    this.suffer(after);
    if (after) this.after(0, after === 'ambiguous_commit' ? settle.fail : () => settle.resolve(results));
    else settle.resolve(results);
  }

  #tell() {
    if (this.#told || this.dead) return;
    this.#told = true;
    this.after(20 + this.world.random.below(60), () => {
      this.#told = false;
      this.#listener();
    });
  }
}
