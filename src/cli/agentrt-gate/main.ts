#!/usr/bin/env node
import { runProgram, UsageError } from '../shared/index.ts';
import { serve } from './serve.ts';
import { client, init } from './setup.ts';

void runProgram({
  name: 'agentrt-gate',
  async main(argv) {
    if (argv[0] === 'init') init(argv.slice(1));
    else if (argv[0] === 'client') client(argv.slice(1));
    else await serve(argv);
    return 0;
  },
  exitCodeFor: (error) => (error instanceof UsageError ? 2 : 1),
});
