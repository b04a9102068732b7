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
  'invalid_approvers',
];

/** Whether `error` says that an agent cannot be served, as opposed to a failure while serving it. */
export const isUnavailable = (error: unknown): boolean => CODES.includes(codeOf(error) ?? '');

/**
 * Swallows `transport_unavailable` and rethrows any other error. It is for callers that poll, and so will try again.
 */
export function ignoreOutage(error: unknown): undefined {
  if (codeOf(error) !== 'transport_unavailable') throw error;
}
