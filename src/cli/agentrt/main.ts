#!/usr/bin/env node
import { runProgram } from '../shared/index.ts';

// `manifest` needs no database, and has flags and exit codes of its own, so neither half loads the other.
if (process.argv[2] === 'manifest') {
  const { main, exitCodeFor } = await import('../manifest/index.ts');
  await runProgram({ name: 'agentrt manifest', main: (argv) => main(argv.slice(1)), exitCodeFor });
} else {
  const { main, exitCodeFor } = await import('./dispatch.ts');
  await runProgram({ name: 'agentrt', main, exitCodeFor, isHasty: true });
}
