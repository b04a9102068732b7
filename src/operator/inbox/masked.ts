import { codeOf, readBody, secretsInStep, unsealMasked } from '../../core/index.ts';
import type { Bodies, Json, Sealed, StepRecord } from '../../core/index.ts';

/** What is left of them, if the run was pruned. */
export function maskedArgs(args: Sealed, bodies: Bodies): Json {
  try {
    return unsealMasked(args, bodies);
  } catch (error) {
    if (codeOf(error) === 'body_erased') return args.value;
    throw error;
  }
}

/** Masks a value that the step's tool gave, as the step's summary was masked. */
export function maskEchoes({ args, amended, review }: StepRecord, bodies: Bodies, value: Json): Json {
  const mask = (masked: Json, sealed: Sealed): Json => secretsInStep(sealed, bodies, review?.sensitive).redact(masked);
  return [args, ...(amended ? [amended] : [])].reduce(mask, value);
}

/** The step's result or message. Undefined if it has none, or that was erased. */
export function maskedOutput(step: StepRecord, bodies: Bodies): Json | undefined {
  const output = step.output === null ? undefined : readBody(bodies, step.output);
  return output === undefined ? undefined : maskEchoes(step, bodies, output);
}
