export { HOSTS, type Host } from './hosts/index.ts';
export { serveEvent } from './serve.ts';
export type { Setting } from './setting.ts';

// A host starts the hook for every call, and so must not pay for these.
export const loadRunner = (): Promise<typeof import('./runner.ts')> => import('./runner.ts');
export const loadSetup = (): Promise<typeof import('./setup/index.ts')> => import('./setup/index.ts');
