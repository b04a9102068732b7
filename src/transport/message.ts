import { AgentrtError, isList, isObject, messageOf, parseJson } from '../core/index.ts';
import { answerIn, type Reply } from '../models/index.ts';
import { readWork, type WorkDone } from './work.ts';

/** Only agentrt sets `version` on a message. Its presence also means that the message is already in the event log. */
const MESSAGE_VERSION = 1;
export const MAX_QUESTION_BYTES = 8 * 1024 * 1024;
/** The most earlier questions that one names. */
export const MAX_EARLIER = 50;

export interface Question {
  readonly version?: number;
  readonly id: string;
  readonly from: string;
  /** The agent in whose inbox it is. */
  readonly to: string;
  /** The `to` of the message itself, if that is another name, as after the agent's folder was renamed or copied. */
  readonly addressed_to?: string;
  readonly type: 'question';
  readonly timestamp: string;
  readonly body: string;
  readonly parent_run_id?: string;
  /** The agents that wait on this question, outermost first. */
  readonly chain?: readonly string[];
  /** The ids of the questions to this agent that it follows on from, oldest first. */
  readonly earlier?: readonly string[];
}

export interface Answer extends Reply {
  readonly version?: number;
  readonly id: string;
  readonly from: string;
  readonly to?: string;
  readonly type: 'answer';
  readonly timestamp: string;
  readonly run_id?: string;
  /** Why there is no answer, in snake case, when that was not the agent's own choice. `rationale` has the words. */
  readonly error?: string;
  /** For the asker's terminal alone. */
  readonly work?: WorkDone;
}

/** An answer as it is logged, and printed as JSON. `work` quotes steps, and nothing erases a log when they are pruned. */
export const withoutWork = ({ work: _work, ...answer }: Answer): Answer => answer;

/** Where a question's run is kept. It is stored beside the question, and so travels with the agent's folder. */
export interface Binding {
  readonly agent: string;
  /** The identity of the runs database. */
  readonly store: string;
}

export type Message = Question | Answer;

/** An id names a file or a subject, so it never holds a separator and is never hidden. */
export const isMessageId = (id: string): boolean => /^\w[\w.@+=:-]{0,199}$/.test(id);

/** Ids sort by the time of asking. */
function newId(timestamp: string): string {
  const time = timestamp.replace(/^(\d+)-(\d+)-(\d+)T(\d+):(\d+):(\d+)\.(\d+)Z$/, '$1$2$3-$4$5$6-$7');
  return `ask-${time}${Math.random().toString(36).slice(2, 10)}`;
}

function checkedBody(body: string): string {
  if (body.trim() === '') throw new AgentrtError('invalid_message', 'the question is empty');
  if (Buffer.byteLength(body) > MAX_QUESTION_BYTES) {
    throw new AgentrtError('invalid_message', 'the question is over 8 MiB; put the text in a file and name the file');
  }
  return body.toWellFormed();
}

export function newQuestion(
  fields: Pick<Question, 'from' | 'to' | 'body' | 'parent_run_id' | 'chain' | 'earlier'> & { id?: string },
): Question {
  const timestamp = new Date().toISOString();
  const { id = newId(timestamp), from, to, body, ...origin } = fields;
  return { version: MESSAGE_VERSION, id, from, to, type: 'question', timestamp, body: checkedBody(body), ...origin };
}

export function answerTo(
  { id, from, to }: Pick<Question, 'id' | 'from' | 'to'>,
  reply: Reply & Pick<Answer, 'run_id' | 'error'>,
): Answer {
  const timestamp = new Date().toISOString();
  return { version: MESSAGE_VERSION, id, from: to, to: from, type: 'answer', timestamp, ...reply };
}

export const failure = (error: string, rationale: string): Reply & { error: string } => ({
  answer: null,
  rationale,
  refs: [],
  error,
});

/** The object that `text` is as JSON, if it is one. */
export function objectIn(text: string): Record<string, unknown> | undefined {
  const value = parseJson(text);
  return isObject(value) ? value : undefined;
}

function syntaxErrorIn(text: string): string {
  try {
    JSON.parse(text);
    return '';
  } catch (error) {
    return `: ${messageOf(error).toWellFormed()}`;
  }
}

const textOr = (value: unknown, fallback: string): string =>
  typeof value === 'string' ? value.toWellFormed() : fallback;

/** Reads what was delivered to `agent` under `id`. Throws `invalid_message`. */
export function parseQuestion(text: string, agent: string, id: string): Question {
  const fail = (problem: string): never => {
    throw new AgentrtError('invalid_message', problem);
  };
  if (!isMessageId(id)) fail('its name must be up to 200 letters, digits or any of _ . @ + = : -');
  const given = objectIn(text) ?? fail(`it is not a JSON object${syntaxErrorIn(text)}`);
  if (given['id'] !== undefined && given['id'] !== id) fail(`its "id" must be "${id}", like its name`);
  if (textOr(given['type'], 'question').toLowerCase() !== 'question') fail('its "type" must be "question"');
  const { version, body, parent_run_id, chain, earlier } = given;
  if (typeof version === 'number' && version > MESSAGE_VERSION) fail('it is of a newer format; upgrade agentrt');
  const addressee = textOr(given['to'], agent).slice(0, 255).toWellFormed();
  return {
    ...(version === MESSAGE_VERSION && { version }),
    id,
    from: textOr(given['from'], 'unknown').slice(0, 200).toWellFormed(),
    to: agent,
    ...(addressee !== agent && { addressed_to: addressee }),
    type: 'question',
    timestamp: textOr(given['timestamp'], ''),
    body: checkedBody(typeof body === 'string' ? body : fail('its "body" must be the question, as a string')),
    ...(typeof parent_run_id === 'string' && { parent_run_id: parent_run_id.toWellFormed() }),
    ...(isList(chain) && { chain: chain.slice(-20).map((name) => textOr(name, '?').slice(0, 100).toWellFormed()) }),
    ...(isList(earlier) && {
      earlier: earlier
        .slice(-MAX_EARLIER)
        .map((id) => textOr(id, ''))
        .filter(isMessageId),
    }),
  };
}

export const bindingText = (binding: Binding): string => JSON.stringify({ version: MESSAGE_VERSION, ...binding });

/** A binding that cannot be read matches no agent and no database. */
export function parseBinding(text: string): Binding {
  const { agent, store } = objectIn(text) ?? {};
  return { agent: textOr(agent, ''), store: textOr(store, '') };
}

/** Reads an answer. Any text counts as one, because other programs pass on whatever their model printed. */
export function parseAnswer(text: string, agent: string, id: string): Answer {
  const given = objectIn(text);
  const reply = answerIn(text);
  const envelope = { id, from: agent, type: 'answer', timestamp: new Date().toISOString() } as const;
  if (given?.['version'] === MESSAGE_VERSION && given['type'] === 'answer') {
    const { to, timestamp, run_id, error } = given;
    const texts = Object.entries({ to, timestamp, run_id, error }).filter(
      ([, value]) => typeof value === 'string' && value.isWellFormed(),
    );
    const work = readWork(given['work']);
    return { version: MESSAGE_VERSION, ...envelope, ...reply, ...Object.fromEntries(texts), ...(work && { work }) };
  }
  if (text.trim() === '') return { ...envelope, ...failure('empty_answer', 'its answer was empty') };
  // How a shell script that serves an agent says that its model failed.
  if (reply.answer === 'error' && reply.rationale === 'invocation failed') {
    return { ...envelope, ...failure('model_unavailable', 'its model could not be run') };
  }
  return { ...envelope, ...reply };
}
