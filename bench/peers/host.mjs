// Holds one peer in a process of its own, warm between rounds: host.mjs <peer>. Each message asks for one timed run.
import { randomBytes } from 'node:crypto';

const { default: prepare } = await import(`./${process.argv[2]}.mjs`);

process.on('message', async ({ steps, resultBytes, ...options }) => {
  const results = Array.from({ length: steps }, () => randomBytes((resultBytes * 3) / 4).toString('base64'));
  let calls = 0;
  const { run, close } = await prepare({ ...options, steps, tool: (n) => (calls++, results[n]) });
  const began = performance.now();
  await run();
  const ms = performance.now() - began;
  await close();
  if (calls !== steps) throw new Error(`the peer made ${calls} calls instead of ${steps}`);
  process.send(ms / steps);
});
process.on('disconnect', () => process.exit());
