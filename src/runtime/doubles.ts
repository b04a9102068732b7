// Stand-ins for testing programs that use the runtime.
import {
  ModelError,
  type Agent,
  type AgentInput,
  type Clock,
  type Decision,
  type Model,
  type ModelRequest,
  type ModelResponse,
} from '../core/index.ts';

/** Takes the decision at the index of the step being decided, so it holds no state and survives a restart. */
export function scriptedAgent(
  script: readonly (Decision | ((input: AgentInput) => Decision | Promise<Decision>))[],
): Agent {
  return {
    decide(input) {
      const next = script[input.steps.length] ?? { kind: 'fail', message: 'the script has no more decisions' };
      return typeof next === 'function' ? next(input) : next;
    },
  };
}

export interface ScriptedModel extends Model {
  /** Every request that it got. */
  readonly requests: readonly ModelRequest[];
}

/** Gives its replies in order. One that is an Error is thrown. */
export function scriptedModel(
  replies: readonly (string | ModelResponse | Error)[],
  { price }: Pick<Model, 'price'> = {},
): ScriptedModel {
  const requests: ModelRequest[] = [];
  return {
    name: 'scripted',
    price,
    requests,
    async generate(request) {
      const reply = replies[requests.push(request) - 1] ?? new ModelError('the script has no more replies');
      if (reply instanceof Error) throw reply;
      return typeof reply === 'string' ? { text: reply } : reply;
    },
  };
}

export interface ManualClock extends Clock {
  /** Moves time on, firing each timer at its own moment. */
  advance(ms: number): void;
  /** Moves time on and fires nothing yet, as for a process that is frozen. */
  jump(ms: number): void;
}

/** A clock that moves only when told to. Hand it to `openStore`. */
export function manualClock(start = Date.UTC(2026, 0, 1)): ManualClock {
  let now = start;
  const timers = new Set<{ at: number; fire: () => void }>();
  return {
    now: () => now,
    after(delayMs, fire) {
      const timer = { at: now + Math.max(0, Math.ceil(delayMs)), fire };
      timers.add(timer);
      return () => void timers.delete(timer);
    },
    jump: (ms) => void (now += ms),
    advance(ms) {
      const until = now + ms;
      for (;;) {
        const [due] = [...timers].filter(({ at }) => at <= until).sort((a, b) => a.at - b.at);
        if (!due) break;
        timers.delete(due);
        now = Math.max(now, due.at);
        due.fire();
      }
      now = until;
    },
  };
}
