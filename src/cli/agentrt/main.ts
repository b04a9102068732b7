#!/usr/bin/env node
import { runProgram } from '../shared/index.ts';

// `manifest` needs no database, and has flags and exit codes of its own, so neither half loads the other.
if (process.argv[2] === 'manifest') {
  void import('../manifest/index.ts').then(({ main, exitCodeFor }) =>
    runProgram({ name: 'agentrt manifest', main: (argv) => main(argv.slice(1)), exitCodeFor }),
  );
} else {
  void import('./dispatch.ts').then(({ main, exitCodeFor }) =>
    runProgram({ name: 'agentrt', main, exitCodeFor, isHasty: true }),
  );
}
