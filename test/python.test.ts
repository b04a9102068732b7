// Runs the Python package's own tests, in an environment that is made on first use.
import { spawn } from 'node:child_process';
import { once } from 'node:events';
import { text } from 'node:stream/consumers';
import { expect, onTestFinished, test } from 'vitest';
import { hasPython, NO_PYTHON, preparePython, pythonFolder } from '../scripts/python.mjs';

const isSkipped = !hasPython && !process.env.CI;
if (isSkipped) console.warn(`The Python tests are skipped, as ${NO_PYTHON}.`);

test.skipIf(isSkipped)('the Python package passes its tests', { timeout: 900_000 }, async () => {
  const pytest = spawn(preparePython(), ['-m', 'pytest', '--quiet', '--tb=short'], {
    cwd: pythonFolder,
    // The frameworks are loaded twice, and compiling them is most of that time.
    env: { ...process.env, PYTHONDONTWRITEBYTECODE: '' },
    stdio: ['ignore', 'pipe', 'inherit'],
  });
  // Interrupted, so that it stops the gates that it has started.
  onTestFinished(() => void pytest.kill('SIGINT'));
  const [output, [code]] = await Promise.all([text(pytest.stdout), once(pytest, 'close')]);
  expect(code, output).toBe(0);
});
