// Turns one run's events into spans. docs/audit.md lists them.
import { clip, type EventPayloads, type RunEvent, type TypedEvent } from '../../core/index.ts';
import { spanIdOf, type Attributes, type OpenSpan, type Place, type Span } from './span.ts';

const MAX_NAME_LENGTH = 200;
/** A run has at most one span of each kind open. The innermost come first. */
const SLOTS = ['model', 'pause', 'approval', 'attempt', 'step', 'run'] as const;
type Slot = (typeof SLOTS)[number];

const failure = (type: string): Attributes => ({ 'error.type': type });

export class RunSpans {
  readonly #place: Place;
  /** By slot, but a model call by its id, since an agent may make several at once. */
  readonly #open = new Map<string, { readonly slot: Slot; readonly span: OpenSpan }>();
  #event!: RunEvent;
  #ended: Span[] = [];
  #isGate = false;
  #stepIndex = 0;

  /** `place` is that of the run's own span. */
  constructor(place: Place) {
    this.#place = place;
  }

  /** Takes the run's next event, and gives the spans that end with it. */
  add(event: RunEvent): Span[] {
    [this.#event, this.#ended] = [event, []];
    this.#apply(event as unknown as TypedEvent);
    return this.#ended;
  }

  /** The span of the call in hand. A gate's run is one call, and so has no span for its step. */
  get #call(): OpenSpan | undefined {
    return this.#open.get(this.#isGate ? 'run' : 'step')?.span;
  }

  #begin(slot: Slot, name: string, attributes: Attributes, key: string = slot): OpenSpan {
    const { runId, seq, at } = this.#event;
    const step = slot === 'model' ? undefined : this.#open.get('step')?.span;
    const span: OpenSpan = {
      ...this.#place,
      ...(slot !== 'run' && { parentSpanId: step?.spanId ?? spanIdOf(runId) }),
      spanId: spanIdOf(runId, slot === 'run' ? 0 : seq),
      kind: slot === 'model' ? 'client' : 'internal',
      start: at,
      name: clip(name, MAX_NAME_LENGTH),
      attributes: { 'agentrt.run.id': runId, ...attributes },
      content: {},
    };
    this.#open.set(key, { slot, span });
    return span;
  }

  #end(key: string, attributes: Attributes = {}, content: Attributes = {}): void {
    const span = this.#open.get(key)?.span;
    if (!span) return;
    this.#open.delete(key);
    Object.assign(span.attributes, attributes);
    Object.assign(span.content, content);
    this.#ended.push({ ...span, end: this.#event.at });
  }

  /** Ends the spans whose own last event will never come. */
  #abandon(slots: readonly Slot[]): void {
    for (const [key, { slot }] of [...this.#open].reverse())
      if (slots.includes(slot)) this.#end(key, { 'agentrt.outcome': 'abandoned' });
  }

  #note(attributes: Attributes, content: Attributes = {}): void {
    Object.assign(this.#call?.attributes ?? {}, attributes);
    Object.assign(this.#call?.content ?? {}, content);
  }

  #beginCall({ tool = '', args, index }: EventPayloads['step.decided']): void {
    const name = clip(tool, MAX_NAME_LENGTH);
    this.#stepIndex = index;
    this.#abandon(['attempt', 'step']);
    const call = this.#call ?? this.#begin('step', '', { 'agentrt.step.index': index });
    call.name = `execute_tool ${name}`;
    const attributes = { 'gen_ai.operation.name': 'execute_tool', 'gen_ai.tool.name': name };
    this.#note(attributes, { 'gen_ai.tool.call.arguments': JSON.stringify(args) });
  }

  #endCall({ status, observation, output }: EventPayloads['step.ended']): void {
    const call = this.#call;
    if (call) call.output = { runId: this.#event.runId, stepIndex: this.#stepIndex, digest: output };
    this.#note({ 'agentrt.outcome': status, ...(status !== 'done' && failure(observation)) });
    this.#abandon(['pause', 'approval', 'attempt']);
    this.#end('step');
  }

  /** A report that comes after its attempt was given up is a span with no length. */
  #endAttempt(attempt: number, outcome: string, isLate: boolean | undefined): void {
    const key = isLate ? 'late' : 'attempt';
    if (isLate) this.#begin('attempt', 'late report', { 'agentrt.attempt': attempt }, key);
    const hasFailed = outcome !== 'done' && outcome !== 'not_started';
    this.#end(key, { 'agentrt.outcome': outcome, ...(hasFailed && failure(outcome)) });
  }

  #apply({ type, payload }: TypedEvent): void {
    switch (type) {
      case 'run.started': {
        const { kind, owner, goal } = payload;
        this.#isGate = kind === 'gate';
        const agent = { 'gen_ai.operation.name': 'invoke_agent', 'gen_ai.agent.name': owner };
        const span = this.#begin('run', `invoke_agent ${owner}`, {
          'agentrt.owner': owner,
          ...(!this.#isGate && agent),
        });
        span.content['agentrt.goal'] = goal;
        return;
      }
      case 'run.resumed':
        return this.#abandon(['model']);
      case 'run.paused':
        if (!this.#open.has('pause')) this.#begin('pause', 'pause', {});
        return;
      case 'run.waiting':
        return this.#end('attempt', { 'agentrt.outcome': 'waiting' });
      case 'run.finished': {
        const { status, reason, detail } = payload;
        this.#abandon(SLOTS.filter((slot) => slot !== 'run'));
        const known = this.#open.get('run')?.span.attributes['error.type'];
        const failed = status !== 'COMPLETED' && known === undefined && failure(reason);
        const attributes = { 'agentrt.run.status': status, 'agentrt.run.reason': reason, ...failed };
        return this.#end('run', attributes, { 'agentrt.run.detail': detail });
      }
      case 'step.decided':
        if (payload.kind === 'tool_call') this.#beginCall(payload);
        return;
      case 'step.amended':
        return this.#note({ 'agentrt.amended': true }, { 'gen_ai.tool.call.arguments': JSON.stringify(payload.args) });
      case 'step.policy':
        return this.#note(
          { 'agentrt.verdict': payload.outcome, 'agentrt.effect': payload.effect },
          { 'agentrt.verdict.reason': payload.reason },
        );
      case 'step.tool_started':
        this.#end('pause');
        this.#abandon(['attempt']);
        this.#begin('attempt', 'attempt', { 'agentrt.attempt': payload.attempt, 'agentrt.grant.id': payload.grant_id });
        return;
      case 'step.not_started':
        return this.#endAttempt(payload.attempt, 'not_started', payload.late);
      case 'step.interrupted':
        return this.#end(
          'attempt',
          { 'agentrt.outcome': 'unknown', ...failure('unknown') },
          { 'agentrt.cause': payload.cause },
        );
      case 'step.tool_finished':
        this.#endAttempt(payload.attempt, payload.status, payload.late);
        if (payload.status !== 'unknown' && !payload.superseded) this.#endCall(payload);
        return;
      case 'step.ended':
        return this.#endCall(payload);
      case 'approval.requested':
        this.#end('pause');
        this.#abandon(['approval']);
        this.#begin('approval', 'approval', {
          'agentrt.approval.id': payload.approval_id,
          'agentrt.approval.kind': payload.kind,
        });
        return;
      case 'approval.reopened':
        this.#abandon(['approval']);
        this.#begin('approval', 'approval', { 'agentrt.approval.id': payload.approval_id });
        return;
      case 'approval.decided':
        return this.#end(
          'approval',
          { 'agentrt.outcome': payload.status },
          { 'agentrt.approval.by': payload.by, 'agentrt.approval.note': payload.note },
        );
      case 'approval.voided':
        return this.#end('approval', { 'agentrt.outcome': 'voided' });
      case 'approval.expired':
        return this.#end('approval', { 'agentrt.outcome': 'expired' });
      case 'model.reserved': {
        // The name of a `cmd:` model is a whole command line, whose arguments may hold a key.
        const [model, id] = [payload.model.replace(/\s.*/s, ''), payload.call_id];
        this.#begin('model', `chat ${model}`, { 'gen_ai.operation.name': 'chat', 'gen_ai.request.model': model }, id);
        return;
      }
      case 'model.settled': {
        const usage = {
          'gen_ai.usage.input_tokens': payload.input_tokens,
          'gen_ai.usage.output_tokens': payload.output_tokens,
          'gen_ai.usage.cache_read.input_tokens': payload.cached_input_tokens,
          'gen_ai.usage.cache_creation.input_tokens': payload.cache_write_tokens,
          'agentrt.cost_usd': payload.cost_usd,
          ...(payload.error !== undefined && failure('model_error')),
        };
        return this.#end(payload.call_id, usage, { 'agentrt.cause': payload.error });
      }
      default:
        return;
    }
  }
}
