import { codeOf } from '../core/index.ts';

const CODES = [
  'unknown_agent',
  'invalid_declaration',
  'no_model',
  'invalid_model',
  'already_online',
  'wider_than_baseline',
  'invalid_baseline',
];

/** Whether `error` says that an agent cannot be served, as opposed to a failure while serving it. */
export const isUnavailable = (error: unknown): boolean => CODES.includes(codeOf(error) ?? '');
