import { chmodSync, cpSync, existsSync, readdirSync, readFileSync } from 'node:fs';
import { join } from 'node:path';
import { expect } from 'vitest';
import { createDatabase, sql } from '../support/postgres-server.mjs';
import { command } from '../support/process.ts';
import { scratch } from '../support/scratch.ts';
import { postgresUrl } from '../support/stores.ts';

export const RELEASES = readdirSync(import.meta.dirname).filter((name) => /^\d+\.\d+$/.test(name));

/** A copy of a folder of examples, in which commands run. */
export function restore(folder: string) {
  const cwd = scratch();
  cpSync(join(import.meta.dirname, folder), cwd, { recursive: true });
  for (const db of ['runs.db', '.agentrt/runs.db']) if (existsSync(join(cwd, db))) chmodSync(join(cwd, db), 0o600);
  const read = (path: string) => readFileSync(join(cwd, path), 'utf8');
  return {
    cwd,
    read,
    async run(name: string, ...args: string[]) {
      const { code, stdout, stderr } = await command(name, args, { cwd });
      expect(code, stderr + stdout).toBe(0);
      return stdout;
    },
    async database(kind: string): Promise<string> {
      if (kind === 'sqlite') return join(cwd, 'runs.db');
      const url = await createDatabase(postgresUrl);
      await sql(url, read('postgres.sql'));
      return url;
    },
  };
}
