#!/usr/bin/env node
import { perform } from '../../librarian/index.ts';
import { answeredAbout, parseArguments, runProgram } from '../shared/index.ts';
import { ACTION_FLAGS, actionOf, show, withProgress } from './action.ts';

const HELP = `Catalog a folder of agents, skills and prompts. No model, no network, and the sources are only read.

Usage:
  agent-librarian catalog SOURCE --out DIR   write index.json, overlap-report.json, diagnostics.json and catalog.md
  agent-librarian validate DIR               check a catalog against its schemas
  agent-librarian report DIR                 print the counts, the worst files and the closest pairs

Options of catalog:
  --include PATTERN   catalog only what matches; may be repeated
  --exclude PATTERN   leave out what matches; may be repeated, or hold several patterns between commas
  --strict            write the catalog, then exit 2 if any file failed

A pattern without a slash matches any one part of a path; one with a slash matches the whole path under SOURCE.
SOURCE_DATE_EPOCH sets the catalog's date.

Exit codes: 0 done, 1 invalid catalog, 2 wrong usage or a failure under --strict.`;

void runProgram({
  name: 'agent-librarian',
  exitCodeFor: () => 2,
  async main(argv) {
    const { flags, words } = parseArguments(argv, ACTION_FLAGS);
    if (answeredAbout(flags, HELP)) return 0;
    const action = actionOf(words, flags);
    const performed = await withProgress((onProgress) => perform(action, { onProgress }));
    show(performed);
    return performed.exitCode;
  },
});
