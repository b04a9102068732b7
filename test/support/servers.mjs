// Vitest's global set-up: one PostgreSQL server for the whole run, in which each test makes its own database.
import { postgresBin, startPostgres } from './postgres-server.mjs';

export default async function ({ provide }) {
  if (!postgresBin) {
    if (process.env.CI) throw new Error('PostgreSQL is not installed, and CI must test against it');
    console.warn('PostgreSQL is not installed, so the tests that need it are skipped.');
    return undefined;
  }
  const server = await startPostgres();
  provide('postgresUrl', server.url);
  return server.stop;
}
