// A run's conversation, kept in the memos of its steps. The first step that a model's turn causes holds that turn, and
// the turn's other calls are the steps that follow it.
import type { ModelRequest, ModelTurn, Step } from '../core/index.ts';

/** What comes before the question. It is stored once, so that it stays the same for the whole run. */
export interface Opening {
  readonly system: string;
  readonly memory: string;
  readonly exchanges: string;
  /** The project's instructions for agents. */
  readonly instructions?: { readonly file: string; readonly text: string };
  /** What was asked and done earlier in the same thread. */
  readonly thread?: string;
  readonly tools: NonNullable<ModelRequest['tools']>;
}

/** How the conversation is shortened. It changes only when a prompt no longer fits. */
export interface Cut {
  /** The most bytes in a prompt. */
  readonly budget: number;
  /** Turns before this step are left out. */
  readonly dropBefore: number;
  /** Turns before this step keep only the ends of their results. */
  readonly shortenBefore: number;
}

export interface TurnCall {
  /** Absent for a call that was written in the text. */
  readonly id?: string;
  readonly tool: string;
  readonly args: unknown;
  readonly reason?: string;
}

/** A model's reply as it came, and the calls that were read in it. */
export interface Turn {
  readonly text: string;
  readonly calls: readonly TurnCall[];
  readonly native?: ModelTurn | undefined;
}

/** A turn with the steps that it has caused so far: one for each call, or one in all if it has none. */
export interface TakenTurn extends Turn {
  readonly index: number;
  readonly steps: readonly Step[];
}

/** A stored format: members may be added, and none may change its meaning. */
export interface Memo {
  /** A `Turn` as JSON text, which can hold what a memo itself cannot, such as a lone surrogate. */
  readonly turn: string;
  /** How many calls it has, if several. */
  readonly turnSteps?: number;
  readonly cut: Cut;
  readonly opening?: Opening;
}

const MAX_TURN_BYTES = 7 * 1024 * 1024;

const memoOf = (step: Step | undefined): Memo | undefined => step?.memo as Memo | undefined;

/** A turn in the form that a memo holds. Undefined if it is too large or too deep for that. */
export function encodeTurn(turn: Turn): string | undefined {
  try {
    const encoded = JSON.stringify(turn);
    return Buffer.byteLength(encoded) <= MAX_TURN_BYTES ? encoded : undefined;
  } catch {
    return undefined;
  }
}

export const openingOf = (steps: readonly Step[]): Opening | undefined => memoOf(steps.find(memoOf))?.opening;

export const latestCut = (steps: readonly Step[]): Cut | undefined => memoOf(steps.findLast(memoOf))?.cut;

/** Release 0.1 stored no turns, so each of its steps stands for one. */
function turnOf(step: Step): Turn {
  const memo = memoOf(step);
  if (memo) return JSON.parse(memo.turn) as Turn;
  return { text: '', calls: step.tool === '' ? [] : [{ tool: step.tool, args: step.args }] };
}

/** The turns from the one that begins at step `first`. */
export function turnsFrom(steps: readonly Step[], first: number): TakenTurn[] {
  const turns: TakenTurn[] = [];
  for (let index = first, step = steps[index]; step; step = steps[index]) {
    const turn = turnOf(step);
    const count = Math.max(1, turn.calls.length);
    turns.push({ ...turn, index, steps: steps.slice(index, index + count) });
    index += count;
  }
  return turns;
}

/** The latest stored turn. Some of its calls may not have become steps yet. */
export function latestTurn(steps: readonly Step[]): TakenTurn | undefined {
  const index = steps.findLastIndex(memoOf);
  return index < 0 ? undefined : turnsFrom(steps, index)[0];
}
