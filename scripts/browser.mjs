// Chromium on a running `agentrt web`, for the tests, the benchmark and the screenshot.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { existsSync } from 'node:fs';
import { delimiter, join } from 'node:path';
import { createInterface } from 'node:readline';
import { chromium } from 'playwright-core';

/** `CHROMIUM` names one that is not on the PATH. */
export const chromiumPath =
  process.env.CHROMIUM ||
  ['chromium', 'chromium-browser', 'google-chrome']
    .flatMap((name) => process.env.PATH.split(delimiter).map((folder) => join(folder, name)))
    .find(existsSync);

export function launchChromium(args = []) {
  if (!chromiumPath) throw new Error('Chromium is not installed; put it on the PATH, or name it in CHROMIUM');
  return chromium.launch({ executablePath: chromiumPath, args: ['--disable-gpu', '--disable-quic', ...args] });
}

/** Starts `agentrt web` on a free port, unless `flags` name one. Gives its `origin` and `links`, and `stop`. */
export async function startWeb(db, flags = [], options = {}) {
  const command = join(import.meta.dirname, '../dist/bin/agentrt.cjs');
  const args = [command, '-db', db, '-json', 'web', '-listen', '0', ...flags];
  const child = spawn(process.execPath, args, { env: {}, ...options, stdio: ['ignore', 'pipe', 'pipe'] });
  const ended = once(child, 'close');
  let said = '';
  child.stderr.on('data', (text) => (said += text));
  for await (const line of createInterface({ input: child.stdout })) {
    return { ...JSON.parse(line), stop: (signal) => (child.kill(signal), ended) };
  }
  await ended;
  throw new Error(`agentrt web did not start: ${said}`);
}
