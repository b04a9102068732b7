// A whole `agentrt-hook` process that judges an allowed call under the starter agent, and records its permit.
import { spawnSync } from 'node:child_process';
import { writeFileSync } from 'node:fs';
import { join } from 'node:path';
import { bareNodeMs, cleanEnv, commandPath, inScratch, interleaved, processMs } from '../measure.mjs';

const ROUNDS = 41;
const CALLS = {
  'a read': ['Read', { file_path: 'a.txt' }],
  'an edit': ['Edit', { file_path: 'a.txt', old_string: 'one', new_string: 'two' }],
  'a shell line': ['Bash', { command: 'npm test 2>&1 | tail -n 20' }],
};

export default async function* () {
  const times = await inScratch((cwd) => {
    writeFileSync(join(cwd, 'a.txt'), 'one\n');
    processMs([commandPath('agentrt-hook'), 'install', 'claude'], { cwd });
    let count = 0;
    const judging = ([name, input]) => {
      const event = {
        hook_event_name: 'PreToolUse',
        session_id: `s${count++}`,
        cwd,
        tool_name: name,
        tool_input: input,
      };
      const options = { cwd, env: cleanEnv, input: JSON.stringify(event), encoding: 'utf8' };
      const began = performance.now();
      const { stdout, stderr } = spawnSync(
        process.execPath,
        [commandPath('agentrt-hook'), 'claude', '--hold', '0'],
        options,
      );
      const ms = performance.now() - began;
      if (!stdout.includes('"allow"')) throw new Error(`${name} was not allowed: ${stdout}${stderr}`);
      return ms;
    };
    const contenders = Object.entries(CALLS).map(([what, call]) => [what, () => judging(call)]);
    return interleaved(ROUNDS, { bare: bareNodeMs, ...Object.fromEntries(contenders) });
  });
  for (const what of Object.keys(CALLS)) {
    const detail = `${times[what].toFixed(1)} ms against ${times.bare.toFixed(1)} ms`;
    yield {
      measure: `the hook, judging ${what}`,
      value: times[what] / times.bare,
      unit: 'x node -e 0',
      atMost: 3,
      detail,
    };
  }
}
