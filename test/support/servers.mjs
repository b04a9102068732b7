// Vitest's global set-up: one PostgreSQL server for the whole run, in which each test makes its own database.
import { postgresBin, startPostgres } from './postgres-server.mjs';
import { reportMissing } from './programs.mjs';

export default async function ({ provide }) {
  if (!postgresBin) return reportMissing('PostgreSQL');
  const server = await startPostgres();
  provide('postgresUrl', server.url);
  return server.stop;
}
