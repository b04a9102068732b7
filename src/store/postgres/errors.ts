// What can go wrong with PostgreSQL, as agentrt's errors.
import { AgentrtError, codeOf, messageOf } from '../../core/index.ts';
import { withoutPassword } from '../location.ts';
import { REPLACED } from './routines.ts';

const isFromServer = (error: unknown): boolean => error instanceof Error && 'severity' in error;

/** True when a value could not be put into a request, as when it makes a string longer than JavaScript allows. */
const isUnsendable = (error: unknown): boolean => error instanceof RangeError || error instanceof TypeError;

/** True when the server or the network failed, rather than the statement. */
export function isConnectionLoss(error: unknown): boolean {
  if (error instanceof AgentrtError) return error.code === 'store_unavailable';
  if (isUnsendable(error)) return false;
  // Class 08 is a connection exception, 57P a server that is stopping or starting, 53300 one with too many connections.
  return !isFromServer(error) || /^(08|57P|53300)/.test(codeOf(error) ?? '');
}

/** True when a statement failed because of what it holds, which also means that it changed nothing. */
export function isRefusal(error: unknown): boolean {
  // Class 22 is bad data, 23 a broken constraint, 42 a statement that does not fit the tables (but 42501 is a missing
  // privilege), and 54 an exceeded limit.
  return isFromServer(error) ? /^(22|23|42(?!501)|54)/.test(codeOf(error) ?? '') : isUnsendable(error);
}

export const replaced = (location: string): AgentrtError =>
  new AgentrtError('store_changed', `${location} was replaced by another database; restart this program`);

export const rolledBack = (location: string): AgentrtError =>
  new AgentrtError(
    'store_changed',
    `${location} has lost commits, as after a failover to a standby that was behind, so effects could repeat; ` +
      'treat it as a restored backup',
  );

/** It counts as a lost connection, since during a failover the address can lead to a standby for a while. */
export const onStandby = (url: string): AgentrtError =>
  new AgentrtError(
    'store_unavailable',
    `${withoutPassword(url)} is a standby; name the primary, or wait for its promotion`,
  );

export const pooled = (url: string): AgentrtError =>
  new AgentrtError(
    'store_failed',
    `${withoutPassword(url)} is a pooler in transaction mode, and agentrt needs a session of its own; ` +
      'use a pool in session mode, or the server itself',
  );

export function translate(error: unknown, url: string): AgentrtError {
  if (error instanceof AgentrtError) return error;
  const location = withoutPassword(url);
  const code = codeOf(error) ?? '';
  const said = messageOf(error) || code;
  if (code === REPLACED) return replaced(location);
  if (code === '55P03') {
    return new AgentrtError(
      'store_locked',
      `${location} stays locked by another program; end that program's transaction and try again`,
    );
  }
  if (code === '53100')
    return new AgentrtError('store_full', `the disk of ${location} is full; free some space and try again`);
  if (code === '3D000')
    return new AgentrtError('store_not_found', `there is no database at ${location}; create it with createdb`);
  if (code === '3F000')
    return new AgentrtError('store_not_found', `${location} has no schema for this user; make one with CREATE SCHEMA`);
  // When the server wants a password and none was given, pg throws an error with this message and no code.
  if (code === '28P01' || /client password must be/.test(said)) {
    const problem = code === '28P01' ? 'refused the user or the password' : 'needs a password';
    return new AgentrtError('store_failed', `${location} ${problem}; give it in PGPASSWORD, ~/.pgpass or the URL`);
  }
  if (code === '42501') {
    const wayOut = 'connect as its owner, or grant this user the right';
    return new AgentrtError('store_failed', `cannot use the database ${location} (${said}); ${wayOut}`);
  }
  if (isConnectionLoss(error)) {
    return new AgentrtError(
      'store_unavailable',
      `cannot reach ${location} (${said}); check the URL and that the server is up`,
    );
  }
  return new AgentrtError('store_failed', `cannot use the database ${location}: ${said}`);
}
