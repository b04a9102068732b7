import { codeOf } from '../core/index.ts';

const CODES = [
  'unknown_agent',
  'invalid_declaration',
  'no_model',
  'invalid_model',
  'already_online',
  'agent_offline',
  'other_store',
  'wider_than_baseline',
  'invalid_baseline',
];

/** Whether `error` says that an agent cannot be served, as opposed to a failure while serving it. */
export const isUnavailable = (error: unknown): boolean => CODES.includes(codeOf(error) ?? '');

/** For whoever will look again anyway: rethrows all but the error of a message server that is away. */
export function ignoreOutage(error: unknown): undefined {
  if (codeOf(error) !== 'transport_unavailable') throw error;
}
