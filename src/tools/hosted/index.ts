export type { Scope } from '../builtin.ts';
export { assumeWorking, findSandbox } from '../command/find-sandbox.ts';
export { searchPath } from '../command/paths.ts';
export { realPath } from '../files/real-path.ts';
export { toolsInPatch } from './patch.ts';
export type { ShellArgs } from './shell.ts';
export { plainPath } from './spelling.ts';
export { hostedToolbox, MIXED_PATCH, type HostedCall } from './toolbox.ts';

/** Only a shell line is worth loading the parser for. */
export const loadShell = (): Promise<typeof import('./shell.ts')> => import('./shell.ts');
