import type { ToolPermissions } from '../../core/index.ts';
import {
  coversFolder,
  escapeGlob,
  globSet,
  literalsOf,
  type Declaration,
  type Permissions,
} from '../../permissions/index.ts';

/** What a command can touch. A mount cannot be written without being read, so it reads all that it writes. */
export function reachOf({ read, write, scratch, network, env, exec }: Permissions): Required<ToolPermissions> {
  const writable = [...write, ...scratch.map((folder) => `${escapeGlob(folder)}/**`)];
  return { read: [...read, ...writable], write: writable, network, env, exec };
}

/** A sentence for each glob that a sandbox, which mounts folders and files, can only follow by allowing less. */
export function unenforceableGlobs({ tools, permissions, file, lines }: Declaration): string[] {
  if (!tools.includes('run_command')) return [];
  const reach = reachOf(permissions);
  const consequences = {
    read: 'commands see only the files that match it when they start',
    write: 'commands can change matching files in place, but cannot create, rename or delete them',
  };
  return (['read', 'write'] as const).flatMap((access) => {
    const all = globSet(reach[access]);
    const isExact = (glob: string): boolean =>
      literalsOf(glob).every(Boolean) || coversFolder(all, /^([^*?[{\\]*)\//.exec(glob)?.[1] ?? '');
    return permissions[access]
      .filter((glob) => !isExact(glob))
      .map((glob) => {
        const place = `${file} line ${lines.get(`permissions.${access} ${glob}`)}`;
        return `${place}: the sandbox cannot enforce the ${access} glob "${glob}" exactly, as it is not a whole folder; ${consequences[access]}`;
      });
  });
}
