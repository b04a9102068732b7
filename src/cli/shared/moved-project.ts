// A server that was started in its project follows it when it is moved or renamed, since a working folder does.
import { realpathSync } from 'node:fs';
import { isAbsolute, relative, resolve } from 'node:path';
import { sanitize } from '../../core/index.ts';
import { ifPresent, isWithin } from '../../disk/index.ts';
import type { Project } from '../../project/index.ts';
import { openTransport, type Transport } from '../../transport/index.ts';
import { notify } from './program.ts';

const CHECK_EVERY_MS = 100;

export interface Place {
  readonly project: Project;
  readonly transport: Transport;
}

/** Asks the system, because `process.cwd()` remembers. Undefined if the folder was deleted. */
const workingFolder = (): string | undefined => ifPresent(() => realpathSync.native('.'));

/** Where the project is now, if it has moved with the working folder, which was `began`. */
function movedProject({ root, agentsDir, db }: Project, began: string): Project | undefined {
  const now = workingFolder() ?? began;
  const newRoot = resolve(now, relative(began, root));
  if (now === began || !isWithin(root, began) || resolve(newRoot, relative(root, began)) !== now) return undefined;
  const follow = (path: string): string =>
    isAbsolute(path) && isWithin(root, path) ? resolve(newRoot, relative(root, path)) : path;
  const moved = { root: newRoot, agentsDir: follow(agentsDir), db: follow(db) };
  return ifPresent(() => realpathSync(moved.agentsDir)) ? moved : undefined;
}

/** Runs `serve`. When the project moves, that is stopped through `moved`, as by a crash, and run again at the new place. */
export async function followingProject(
  place: Place,
  transportUrl: string | undefined,
  serve: (place: Place, moved: AbortSignal) => Promise<void>,
): Promise<void> {
  const began = process.cwd();
  const moved = new AbortController();
  const timer = setInterval(() => movedProject(place.project, began) && moved.abort(), CHECK_EVERY_MS).unref();
  try {
    await serve(place, moved.signal);
    if (!moved.signal.aborted) return;
  } catch (error) {
    if (!movedProject(place.project, began)) throw error;
  } finally {
    clearInterval(timer);
  }
  const project = movedProject(place.project, began) ?? place.project;
  process.chdir('.');
  notify(sanitize(`the project has moved to ${project.root}, and is served there`));
  const transport = await openTransport(project, transportUrl);
  await followingProject({ project, transport }, transportUrl, serve).finally(() => transport.close());
}
