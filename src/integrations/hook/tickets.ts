// A ticket is a file that carries a permit from the process that got it to the one that reports on it. Whoever renames
// the file has it, so a command runs once, and a ticket that nobody took proves that its command never started.
import { mkdirSync, readFileSync, renameSync } from 'node:fs';
import { join } from 'node:path';
import { ifPresent, livingPid, namesIn, ownName, remove, replaceFile } from '../../disk/index.ts';
import type { Json, JsonObject } from '../../core/index.ts';
import type { Project } from '../../project/index.ts';
import type { HostName } from './hosts/index.ts';
import { stateFolder } from './setting.ts';

export interface Ticket {
  readonly version: 1;
  readonly runId: string;
  readonly token: string;
  readonly host: HostName;
  /** The host's process, by `processName`. */
  readonly hostProcess: string;
  readonly agent: string;
  readonly db: string;
  readonly session: string;
  readonly subagent?: string | undefined;
  /** The host's id of the call, and the hash of the call as the host will run it. */
  readonly id?: string | undefined;
  readonly callHash: string;
  /** `command` is one that we run ourselves. `other` is any other change that the host makes. */
  readonly work: 'read' | 'file_change' | 'command' | 'other';
  /** It can act on nothing but the project, where anyone can see what became of it. */
  readonly isContained: boolean;
  readonly capability: Json;
  /** Of a command. */
  readonly args?: JsonObject | undefined;
  readonly wasAmended: boolean;
}

export interface Found {
  readonly name: string;
  readonly ticket: Ticket;
  /** Whoever took it has died. */
  readonly wasTaken: boolean;
}

/** The ticket's id, and then the name of the process that took it. */
const FILE_NAME = /^([0-9a-f]{32})(?:\.(\d+-\d+))?\.json$/;

export class Tickets {
  readonly #folder: string;

  constructor(project: Project) {
    this.#folder = join(stateFolder(project), 'tickets');
  }

  put(id: string, ticket: Ticket): void {
    mkdirSync(this.#folder, { recursive: true, mode: 0o700 });
    replaceFile(join(this.#folder, `${id}.json`), JSON.stringify(ticket), { sync: false, mode: 0o600 });
  }

  /** Undefined also for a file that a power cut left empty. Its permit then lapses. */
  #read(name: string): Found | undefined {
    const [, id, taker] = FILE_NAME.exec(name) ?? [];
    if (id === undefined || (taker !== undefined && livingPid(taker))) return undefined;
    const text = ifPresent(() => readFileSync(join(this.#folder, name), 'utf8'));
    const ticket = text?.endsWith('}') ? (JSON.parse(text) as Ticket) : undefined;
    return ticket?.version === 1 ? { name, ticket, wasTaken: taker !== undefined } : undefined;
  }

  /** One that nobody has taken. */
  byId(id: string): Found | undefined {
    return /^[0-9a-f]{32}$/.test(id) ? this.#read(`${id}.json`) : undefined;
  }

  /** Those that no living process has taken. */
  open(): Found[] {
    return namesIn(this.#folder).flatMap((name) => this.#read(name) ?? []);
  }

  /** Takes a ticket, and removes it once `work` has reported. Undefined if another process took it first. */
  async use<Result>({ name }: Found, work: () => Promise<Result>): Promise<{ result: Result } | undefined> {
    const taken = join(this.#folder, `${name.slice(0, 32)}.${ownName()}.json`);
    const isMine = ifPresent(() => (renameSync(join(this.#folder, name), taken), true));
    if (!isMine) return undefined;
    const result = await work();
    remove(taken);
    return { result };
  }
}
