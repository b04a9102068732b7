// Runs the built commands for the tour, and ends all of them when it is over.
import { spawn } from 'node:child_process';
import { delimiter, dirname, join } from 'node:path';
import { setTimeout } from 'node:timers/promises';

const PATIENCE_MS = 120_000;

export const commandPath = (name) => join(import.meta.dirname, '../../dist/bin', `${name}.cjs`);

/** The tour is the same whatever team, database, key or model this shell is set up for. */
export function tourEnv(db) {
  const kept = Object.entries(process.env).filter(([name]) => !/^(AGENTS_DIR|AGENTRT_\w+|ASK_\w+)$/.test(name));
  return { ...Object.fromEntries(kept), AGENTRT_DB: db };
}

export function programsOn(db, signal) {
  // The scripted models and the shop's tests are run by `node`.
  const PATH = [dirname(process.execPath), process.env.PATH].join(delimiter);
  const running = new Set();
  let [log, isStopped] = ['', false];

  /** `ended` gives its exit code and output. */
  function start(cwd, [name, ...args], env = {}) {
    signal?.throwIfAborted();
    if (isStopped) throw new Error('the tour has been stopped');
    const options = { cwd, env: { ...tourEnv(db), PATH, ...env }, stdio: ['ignore', 'pipe', 'pipe'] };
    const child = spawn(process.execPath, [commandPath(name), ...args], options);
    let stdout = '';
    child.stdout.on('data', (text) => (stdout += text));
    child.stderr.on('data', (text) => (log = (log + text).slice(-4000)));
    const ended = new Promise((resolve) => child.on('close', (code) => resolve({ code, stdout })));
    const program = { child, ended };
    running.add(program);
    void ended.then(() => running.delete(program));
    return program;
  }

  return {
    start,
    /** Runs a command to its end, and gives what it printed. */
    async run(cwd, ...words) {
      const { code, stdout } = await start(cwd, words).ended;
      if (code !== 0) throw new Error(`${words.join(' ')} failed. The latest messages were:\n${log}`);
      return stdout;
    },
    /** Gives the first truthy result of `look`. */
    async until(what, look) {
      for (const giveUpAt = Date.now() + PATIENCE_MS; !isStopped && Date.now() < giveUpAt;) {
        const found = await look();
        if (found) return found;
        await setTimeout(25, undefined, { signal });
      }
      throw new Error(`Gave up waiting for ${what}. The latest messages were:\n${log}`);
    },
    async stop() {
      isStopped = true;
      for (const { child } of running) child.kill('SIGINT');
      await Promise.all([...running].map(({ ended }) => ended));
    },
  };
}
