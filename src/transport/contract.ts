import type { Answer, Binding, Message, Question } from './message.ts';
import type { ShownCall } from './work.ts';

/** The `activity` of a notice while the run's next change is held by a pause. */
export const PAUSED_ACTIVITY = 'is paused; agentrt pending says by whom, and how to end that';

/** What the server of a question says while it works. Each notice replaces the last, and none is kept. */
export interface Notice {
  /** Who is at work: the agent that was asked, or one that it asked in turn. */
  readonly agent: string;
  readonly activity: string;
  /** The latest calls that have ended, oldest first. */
  readonly calls?: readonly ShownCall[];
  /** The end of what the model has written so far. */
  readonly text?: string;
  readonly approval?: {
    readonly id: string;
    readonly run_id: string;
    /** The approval as people read it, with the commands that decide it. */
    readonly text: string;
  };
}

/** A question that this process alone holds, until it answers, releases it or dies. */
export interface Delivery {
  readonly question: Question;
  /** Never throws. */
  notify(notice: Notice): void;
  /** Durably stores `binding` with the question, unless it has one already. Gives the one that it has now. */
  bind(binding: Binding): Promise<Binding>;
  /** Stores the answer durably, and only then removes the question and its binding. */
  answer(answer: Answer): Promise<void>;
  /** Lets the question be delivered again. Does nothing after `answer`. */
  release(): Promise<void>;
}

/** An agent's questions. The agent is online until `close`. */
export interface Inbox {
  /** Claims the oldest question that nobody holds. Resolves to nothing once `signal` aborts. */
  next(signal: AbortSignal): Promise<Delivery | undefined>;
  /** Aborts when someone asks this agent to go offline. */
  readonly stopRequested: AbortSignal;
  close(): Promise<void>;
}

export interface Presence {
  readonly pid: number;
  /** Absent with the file transport, where the server is always on this machine. */
  readonly host?: string;
}

export interface Pending {
  readonly id: string;
  /** Missing while the message cannot be read. */
  readonly question?: Question;
  readonly notice?: Notice;
}

export type QuestionState =
  { readonly state: 'unknown' | 'pending' } | { readonly state: 'answered'; readonly answer: Answer };

export interface Waiting {
  readonly signal: AbortSignal;
  readonly onNotice?: (notice: Notice) => void;
}

/** The runs database of an agent's servers. */
export interface StoreName {
  readonly identity: string;
  readonly location: string;
}

/** What a transport adds where an agent can have several servers, on machines that share no files. */
export interface Network {
  /** Where the message server is, with no credentials. */
  readonly location: string;
  /** Ties an agent to a store, before serving it. Throws `other_store` if it is tied to another. */
  bindStore(agent: string, store: StoreName): Promise<void>;
  /** Undoes `bindStore`. The agent's messages stay. */
  forget(agent: string): Promise<void>;
  /** Publishes the text from `read` as the agent's `memoryLog`. If calls race, the one that read last wins. */
  shareMemoryLog(agent: string, read: () => Promise<string>): Promise<void>;
}

/**
 * How questions and answers travel. A question may be delivered more than once, but each delivery resumes the same run,
 * so its effects happen once.
 */
export interface Transport {
  readonly network?: Network;

  /** Stores the question durably. Does nothing if its id is already pending or answered. */
  send(question: Question): Promise<void>;
  lookup(agent: string, id: string): Promise<QuestionState>;
  /** Rejects with the signal's reason. The answer stays until it is discarded. */
  awaitAnswer(agent: string, id: string, waiting: Waiting): Promise<Answer>;
  discard(answer: Answer): Promise<void>;

  /** Claims one question, unless it is held, answered or unknown. */
  claim(agent: string, id: string): Promise<Delivery | undefined>;
  /** Throws `already_online` where an agent can have only one server. */
  goOnline(agent: string): Promise<Inbox>;
  requestStop(agent: string): Promise<void>;

  agents(): Promise<string[]>;
  /** Nothing while the agent is offline. */
  presence(agent: string): Promise<Presence | undefined>;
  lastActive(agent: string): Promise<Date | undefined>;
  /** Unanswered questions, oldest first. */
  pending(agent: string): Promise<Pending[]>;
  memoryLog(agent: string): Promise<string>;
  /** Every message so far, in order, and then new ones until `follow` aborts. `onCaughtUp` is called in between. */
  messages(options?: { follow?: AbortSignal; onCaughtUp?: () => void }): AsyncIterable<Message>;
  close(): Promise<void>;
}
