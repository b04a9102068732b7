// A whole `ask` process answered by a running agent, and what a runner costs while nobody asks.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { createInterface } from 'node:readline';
import { setTimeout } from 'node:timers/promises';
import { bareNodeMs, cleanEnv, commandPath, inScratch, interleaved, processMs } from '../measure.mjs';

const ROUNDS = 41;
const IDLE_AGENTS = 100;
const IDLE_MS = 20_000;
const MS_PER_TICK = 10;

/** Runs `work` beside a runner whose agents have an instant model, and have each answered once. */
function withRunner(count, work) {
  return inScratch(async (cwd) => {
    for (let n = 0; n < count; n++) {
      mkdirSync(join(cwd, `agents/a${n}`), { recursive: true });
      writeFileSync(join(cwd, `agents/a${n}/AGENT.md`), '---\nmodel: cmd:echo instant\n---\nYou answer at once.\n');
    }
    const runner = spawn(process.execPath, [commandPath('agent-runner')], {
      cwd,
      env: cleanEnv,
      stdio: ['ignore', 'ignore', 'pipe'],
    });
    const exited = once(runner, 'exit');
    try {
      let online = 0;
      const lines = createInterface({ input: runner.stderr });
      await Promise.race([
        new Promise((resolve) =>
          lines.on('line', (line) => line.includes('] online') && ++online === count && resolve()),
        ),
        exited.then(() => Promise.reject(new Error('agent-runner exited'))),
      ]);
      const ask = (agent) => processMs([commandPath('ask'), agent, 'Are you there?'], { cwd });
      for (let n = 0; n < count; n++) ask(`a${n}`);
      return await work({ ask, pid: runner.pid });
    } finally {
      runner.kill();
      await exited;
    }
  });
}

function cpuMs(pid) {
  const fields = readFileSync(`/proc/${pid}/stat`, 'utf8').split(') ')[1].split(' ');
  return (Number(fields[11]) + Number(fields[12])) * MS_PER_TICK;
}

export default async function* () {
  const times = await withRunner(1, ({ ask }) => interleaved(ROUNDS, { bare: bareNodeMs, ask: () => ask('a0') }));
  const detail = `${times.ask.toFixed(1)} ms against ${times.bare.toFixed(1)} ms`;
  yield {
    measure: 'a whole ask, to a running agent',
    value: times.ask / times.bare,
    unit: 'x node -e 0',
    atMost: 2,
    detail,
  };

  if (process.platform !== 'linux') return;
  const idle = await withRunner(IDLE_AGENTS, async ({ pid }) => {
    const before = cpuMs(pid);
    await setTimeout(IDLE_MS);
    const residentKb = Number(/VmRSS:\s*(\d+)/.exec(readFileSync(`/proc/${pid}/status`, 'utf8'))[1]);
    return { megabytes: (residentKb * 1024) / 1e6, percent: (100 * (cpuMs(pid) - before)) / IDLE_MS };
  });
  yield { measure: `${IDLE_AGENTS} idle agents, resident memory`, value: idle.megabytes, unit: 'MB', atMost: 150 };
  yield { measure: `${IDLE_AGENTS} idle agents, processor`, value: idle.percent, unit: '% of a core', atMost: 1 };
}
