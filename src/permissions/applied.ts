import { AgentrtError, clip, type ShellCommand } from '../core/index.ts';
import type { Declaration, PermissionName } from './declaration.ts';
import { globSet, type GlobSet } from './glob.ts';
import { commandLine, hostCovers, hostOf, prefixCovers } from './patterns.ts';

/** Thrown to deny a call. Its message says why, and is shown to the agent. */
export class Denial extends AgentrtError {
  constructor(message: string) {
    super('denied', message);
  }
}

/** A declaration's permissions as a policy applies it. Each check gives the rule that allows the thing, or throws `Denial`. */
export interface Rules {
  readonly readable: GlobSet;
  readonly writable: GlobSet;
  /** Paths are real, and from the project root. */
  read(path: string): string;
  write(path: string): string;
  exec(argv: ShellCommand): string;
  /** The rule under which a command runs outside the sandbox, if one names it. It never throws. */
  unconfined(argv: ShellCommand): string | undefined;
  /** As `unconfined`, for a command that may run under a coding CLI's own sandbox where we have none. */
  hostSandbox(argv: ShellCommand): string | undefined;
  network(url: URL): string;
  ask(agent: string): string;
}

export function rulesOf({ permissions }: Declaration): Rules {
  const readable = globSet(permissions.read);
  const writable = globSet(permissions.write);

  const ruleFor = (name: PermissionName, wanted: string, pattern: string | undefined, hint = ''): string => {
    if (pattern !== undefined) return `permissions.${name} "${pattern}"`;
    const allowed = clip(permissions[name].join(', '), 400) || 'nothing';
    throw new Denial(`${clip(wanted, 200)} is outside permissions.${name}, which allows ${allowed}${hint}`);
  };
  const envHint = (path: string): string =>
    /(^|\/)\.env/i.test(path) ? '; .env files need a glob that names them' : '';
  const first = (name: PermissionName, wanted: string, covers: (pattern: string) => boolean): string =>
    ruleFor(name, wanted, permissions[name].find(covers));
  const naming = (name: PermissionName, argv: ShellCommand): string | undefined => {
    const prefix = permissions[name].find((candidate) => prefixCovers(candidate, argv));
    return prefix && ruleFor(name, prefix, prefix);
  };

  return {
    readable,
    writable,
    read: (path) => ruleFor('read', path, readable.match(path), envHint(path)),
    write: (path) => ruleFor('write', path, writable.match(path), envHint(path)),
    exec: (argv) => first('exec', commandLine(argv), (prefix) => prefixCovers(prefix, argv)),
    unconfined: (argv) => naming('unconfined', argv),
    hostSandbox: (argv) => naming('hostSandbox', argv),
    network: (url) => first('network', url.host, (pattern) => hostCovers(pattern, hostOf(url))),
    ask: (agent) => first('ask', agent, (name) => name === '*' || name === agent),
  };
}
