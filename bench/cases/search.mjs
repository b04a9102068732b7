// A whole `ask` process whose builtin agent searches a project in which every file matches some of the question.
import { mkdirSync, readFileSync, writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { commandPath, inScratch, interleaved, processMs } from '../measure.mjs';

const FILES_PER_FOLDER = 100;
const WORDS = 'the a lease of run is agent store when event tool call policy file and to chain step model waits'.split(
  ' ',
);
const ANSWER = 'The quarantine lease is renewed by the harbour master.';

// Loaded into the measured process: its peak memory, and the longest that its event loop was held.
const PROBE = `
import { writeFileSync } from 'node:fs';
import { monitorEventLoopDelay } from 'node:perf_hooks';
const delay = monitorEventLoopDelay();
delay.enable();
process.on('exit', () => writeFileSync('.agentrt/probe.json', JSON.stringify({ mb: process.resourceUsage().maxRSS / 1024, heldMs: delay.max / 1e6 })));`;

function addFiles(root, from, to) {
  let seed = from + 1;
  const word = () => WORDS[(seed = (seed * 48271) % 2147483647) % WORDS.length];
  const paragraph = () => Array.from({ length: 5 }, () => Array.from({ length: 16 }, word).join(' ')).join('\n');
  for (let file = from; file < to; file++) {
    const folder = join(root, `docs/${Math.floor(file / FILES_PER_FOLDER)}`);
    if (file % FILES_PER_FOLDER === 0) mkdirSync(folder, { recursive: true });
    writeFileSync(join(folder, `${file}.md`), Array.from({ length: 5 }, paragraph).join('\n\n'));
  }
}

async function measure(root) {
  const args = ['--import', './probe.mjs', commandPath('ask'), 'finder', 'Who renews the quarantine lease?'];
  const { ms } = await interleaved(3, { ms: () => processMs(args, { cwd: root }) });
  if (!readFileSync(join(root, 'agents/finder/memory.log.md'), 'utf8').includes(ANSWER))
    throw new Error('the answer was not found');
  return { ms, ...JSON.parse(readFileSync(join(root, '.agentrt/probe.json'), 'utf8')) };
}

export default async function* () {
  yield* await inScratch(async (root) => {
    mkdirSync(join(root, 'agents/finder'), { recursive: true });
    writeFileSync(
      join(root, 'agents/finder/AGENT.md'),
      '---\nmodel: builtin\npermissions: { read: ["docs/**"] }\n---\n',
    );
    writeFileSync(join(root, '.gitignore'), 'node_modules\n*.log\n/dist\n');
    writeFileSync(join(root, 'probe.mjs'), PROBE);
    addFiles(root, 0, 10_000);
    writeFileSync(join(root, 'docs/50/answer.md'), ANSWER);
    const small = await measure(root);
    addFiles(root, 10_000, 50_000);
    const large = await measure(root);
    return [
      {
        measure: 'ask, searching 50,000 files of 2 kB',
        value: large.ms / 1000,
        unit: 's',
        detail: `${(small.ms / 1000).toFixed(2)} s for 10,000`,
      },
      { measure: 'its peak memory', value: large.mb, unit: 'MB', detail: `${small.mb.toFixed(0)} MB for 10,000` },
      { measure: 'the longest that it held the event loop', value: large.heldMs, unit: 'ms' },
    ];
  });
}
