import fc from 'fast-check';

// One seed, so that a run repeats. SEED tries another.
fc.configureGlobal({ seed: Number(process.env.SEED ?? 20261225) });

// No framework sends traces, whatever the shell that runs the tests has set.
for (const name of Object.keys(process.env)) if (/^LANG(SMITH|CHAIN)_/.test(name)) delete process.env[name];
process.env.OPENAI_AGENTS_DISABLE_TRACING = '1';
