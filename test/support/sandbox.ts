import { findSandbox } from '../../src/tools/command/sandbox.ts';

const sandbox = await findSandbox(import.meta.dirname);

/** Tests of the sandbox are skipped without one, except in CI, where they fail. */
export const hasSandbox = 'bwrap' in sandbox || Boolean(process.env.CI);
if (!hasSandbox) console.warn(`The sandbox tests are skipped, as ${sandbox.missing}.`);

/** For the PATH of a command under test. */
export const bwrapPath: string = sandbox.bwrap;
