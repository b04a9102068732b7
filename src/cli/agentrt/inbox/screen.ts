// The whole terminal, and its keys. However the process ends, the terminal is left as it was found.
import { emitKeypressEvents, type Interface, type Key as Keypress } from 'node:readline';
import { sanitize } from '../../../core/index.ts';

/** The other screen, with no cursor. */
const ENTER = '\x1b[?1049h\x1b[?25l';
const LEAVE = '\x1b[?25h\x1b[?1049l';
const ENDING_SIGNALS = ['SIGINT', 'SIGTERM', 'SIGHUP', 'SIGQUIT'] as const;
/** How long to wait for more before taking an escape for the Esc key. */
const ESCAPE_MS = 100;
const LEAST = { columns: 24, rows: 8 };

/** What `next` throws once the person has left, or the process was told to end. */
export class Closed extends Error {}

/** A character as it was typed, or the name of another key, such as `up`, `return` or `ctrl-u`. */
function keyOf(text: string | undefined, { name = '', ctrl, meta }: Keypress): string {
  if (ctrl) return `ctrl-${name}`;
  if (text !== undefined && !meta && sanitize(text) === text) return text;
  if (name === 'enter') return 'return';
  return meta && name !== 'escape' ? `alt-${name}` : name || 'unknown';
}

export class Screen {
  readonly #closing = new AbortController();
  readonly #listeners: [NodeJS.EventEmitter, string, Parameters<NodeJS.EventEmitter['on']>[1]][];
  #keys: string[] = [];
  #wake: (() => void) | undefined;
  #isOurs = false;
  #frame = '';

  constructor() {
    const { stdin, stdout } = process;
    emitKeypressEvents(stdin, { escapeCodeTimeout: ESCAPE_MS } as unknown as Interface);
    const [close, leave] = [(): void => this.close(), (): void => this.#leave()];
    this.#listeners = [
      [stdin, 'keypress', (text: string | undefined, key: Keypress) => this.#press(keyOf(text, key))],
      [stdin, 'end', close],
      [stdout, 'resize', () => ((this.#frame = ''), this.wake())],
      [process, 'exit', leave],
      [process, 'uncaughtExceptionMonitor', leave],
      ...ENDING_SIGNALS.map((name): [NodeJS.EventEmitter, string, () => void] => [process, name, close]),
    ];
    for (const [emitter, event, listener] of this.#listeners) emitter.on(event, listener);
    // A terminal that has hung up also fails when it is restored, so this listener stays.
    stdin.on('error', close);
    this.#enter();
  }

  /** Aborts when it is closed. */
  get closed(): AbortSignal {
    return this.#closing.signal;
  }

  /** The last column stays empty, since erasing the rest of a full row would erase its last character. */
  get columns(): number {
    return (process.stdout.columns || 80) - 1;
  }

  get rows(): number {
    return process.stdout.rows || 24;
  }

  /** It then shows only that, and takes no key but Ctrl-C. */
  get isTooSmall(): boolean {
    return this.columns + 1 < LEAST.columns || this.rows < LEAST.rows;
  }

  #enter(): void {
    if (this.closed.aborted) return;
    [this.#isOurs, this.#frame] = [true, ''];
    process.stdin.setRawMode(true).resume();
    process.stdout.write(ENTER);
  }

  #leave(): void {
    if (!this.#isOurs) return;
    this.#isOurs = false;
    process.stdout.write(LEAVE);
    process.stdin.setRawMode(false).pause();
  }

  #press(key: string): void {
    if (key === 'ctrl-c') return this.close();
    if (key === 'ctrl-z') {
      this.#leave();
      // As the terminal would have, to the whole job. This returns when the shell lets the job go on.
      process.kill(0, 'SIGTSTP');
      this.#enter();
    } else if (key === 'ctrl-l') this.#frame = '';
    else if (!this.isTooSmall) this.#keys.push(key);
    this.wake();
  }

  /** `top` fills the screen from above, and `bottom` ends at its last row. Each row must fit, and be sanitised. */
  draw(top: readonly string[], bottom: readonly string[]): void {
    const filled = Array.from({ length: Math.max(0, this.rows - bottom.length) }, (_, index) => top[index] ?? '');
    const rows = this.isTooSmall ? ['Too small'] : [...filled, ...bottom].slice(-this.rows);
    const frame = `\x1b[H${rows.join('\x1b[K\r\n')}\x1b[J`;
    if (!this.#isOurs || frame === this.#frame) return;
    this.#frame = frame;
    process.stdout.write(frame);
  }

  /** The next key, or nothing when it is time to draw again. Throws `Closed`. */
  async next(): Promise<string | undefined> {
    if (this.#keys.length === 0 && !this.closed.aborted) await new Promise<void>((resolve) => (this.#wake = resolve));
    if (this.closed.aborted) throw new Closed();
    return this.#keys.shift();
  }

  wake(): void {
    this.#wake?.();
  }

  /** What was typed before something was shown is no answer to it. */
  forgetKeys(): void {
    this.#keys = [];
  }

  /** Gives the terminal back while `work` runs, which may ask for a passphrase. */
  async lend<Result>(work: () => Promise<Result>): Promise<Result> {
    this.#leave();
    try {
      return await work();
    } finally {
      this.#enter();
    }
  }

  close(): void {
    this.#leave();
    for (const [emitter, event, listener] of this.#listeners) emitter.off(event, listener);
    this.#closing.abort();
    this.wake();
  }
}
