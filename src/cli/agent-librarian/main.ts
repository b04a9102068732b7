#!/usr/bin/env node
import { perform } from '../../librarian/index.ts';
import { answeredAbout, parseArguments, runProgram, type Help } from '../shared/index.ts';
import { ACTION_FLAGS, ACTION_FLAGS_HELP, actionOf, show, withProgress } from './action.ts';

const HELP: Help = {
  about:
    'agent-librarian catalogs a folder of agents, skills and prompts. It only reads them, and uses no model or network.',
  usage: [
    [
      'agent-librarian catalog SOURCE --out DIR',
      'write index.json, overlap-report.json, diagnostics.json and catalog.md',
    ],
    ['agent-librarian validate DIR', 'check a catalog against its schemas'],
    ['agent-librarian report DIR', 'print the counts, the worst files and the closest pairs'],
  ],
  flags: ACTION_FLAGS_HELP,
  notes: [
    'A pattern without a slash matches any one part of a path; one with a slash matches the whole path under SOURCE. ' +
      "SOURCE_DATE_EPOCH sets the catalog's date.",
  ],
  exitCodes: '0 done, 1 invalid catalog, 2 wrong usage or a failure under --strict',
};

void runProgram({
  name: 'agent-librarian',
  exitCodeFor: () => 2,
  async main(argv) {
    const { flags, words } = parseArguments(argv, ACTION_FLAGS);
    if (answeredAbout(flags, HELP, words)) return 0;
    const action = actionOf(words, flags);
    const performed = await withProgress((onProgress) => perform(action, { onProgress }));
    show(performed);
    return performed.exitCode;
  },
});
