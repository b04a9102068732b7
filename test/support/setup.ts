import fc from 'fast-check';
import { afterEach, vi } from 'vitest';

// One seed, so that a run repeats. SEED tries another.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261225) });

// No framework sends traces, whatever the shell that runs the tests has set.
for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];
process.env.OPENAI_AGENTS_DISABLE_TRACING = '1';

// Vitest's `unstubEnvs` acts before a test, so a file's last test would leave its variables to the next file's imports.
afterEach(() => void vi.unstubAllEnvs());
