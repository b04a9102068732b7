// What a person who uses `ask` sees when a command is cut off.
import { dirname } from 'node:path';
import { expect, test } from 'vitest';
import { bwrapPath, hasSandbox } from '../support/sandbox.ts';
import { agentFile, script, team } from '../support/team.ts';

const env = { PATH: [dirname(process.execPath), dirname(bwrapPath ?? ''), '/bin'].join(':') };
const agent = (permissions: string) =>
  agentFile(`tools: [run_command]\npermissions: { exec: [sh], scratch: [out], ${permissions} }\nauto: [run_command]`);
const sh = (text: string, seconds: number) => ({
  tool: 'run_command',
  args: { argv: ['sh', '-c', text], timeout_seconds: seconds },
});

test.skipIf(!hasSandbox)(
  'G4: a command with hosts that times out waits for a person, and is not repeated',
  async () => {
    const { startAsk, read } = team({ a: agent('network: ["127.0.0.1:1"]') });
    const call = sh('echo ran >> out/log; seq 5000; seq 5000 >&2; echo $((6 * 7))nd; sleep 100', 4);
    const { output } = startAsk(['a', script(call, call)], { env });
    await expect.poll(() => output.stderr).toContain('Waiting for a decision.');
    expect(output.stderr).toContain('the command timed out while it could reach 127.0.0.1:1');
    expect(output.stderr).toContain('42nd');
    expect(read('out/log')).toBe('ran\n');
  },
);

test.skipIf(!hasSandbox)('after a crash, the next question to any agent sets aside what the command left', async () => {
  const { startAsk, ask, exists } = team({ a: agent(''), b: agentFile() });
  const { child, done } = startAsk(['a', script(sh('mkdir out/.git; sleep 100', 100))], { env });
  await expect.poll(() => exists('out/.git')).toBe(true);
  child.kill('SIGKILL');
  await done;
  expect((await ask('b', 'Hello')).stderr).toContain('after an earlier command, out/.git was set aside');
  expect(exists('out/.git')).toBe(false);
});
