import { AgentrtError, isList, isObject } from '../../core/index.ts';

/** A value in a manifest. An absent or null one reads as empty; one of another type is an error that names its place. */
export class Shape {
  readonly value: unknown;
  readonly isAbsent: boolean;
  /** Its parent and its key there, for error messages. The root has the name of its source instead. */
  readonly #parent: Shape | string;
  readonly #key: string | number;

  constructor(value: unknown, parent: Shape | string, key: string | number = '') {
    this.value = value;
    this.isAbsent = value === undefined || value === null;
    this.#parent = parent;
    this.#key = key;
  }

  fail(problem: string): never {
    const [source, ...keys] = this.#place();
    throw new AgentrtError(
      'invalid_manifest',
      `${source} is not a valid manifest: ${keys.join('.') || 'it'} ${problem}`,
    );
  }

  #place(): (string | number)[] {
    return typeof this.#parent === 'string' ? [this.#parent] : [...this.#parent.#place(), this.#key];
  }

  #object(): Record<string, unknown> {
    return isObject(this.value) ? this.value : this.isAbsent ? {} : this.fail('must be an object');
  }

  at(key: string): Shape {
    return new Shape(this.#object()[key], this, key);
  }

  entries(): [string, Shape][] {
    return Object.keys(this.#object()).map((key) => [key, this.at(key)]);
  }

  items(): Shape[] {
    const list = isList(this.value) ? this.value : this.isAbsent ? [] : this.fail('must be a list');
    return list.map((item, index) => new Shape(item, this, index));
  }

  text(): string {
    return typeof this.value === 'string' ? this.value : this.fail('must be text');
  }

  texts(): readonly string[] {
    const { value } = this;
    if (isList(value) && value.every((item) => typeof item === 'string')) return value;
    return this.items().map((item) => item.text());
  }

  number(): number {
    return typeof this.value === 'number' && Number.isFinite(this.value) ? this.value : this.fail('must be a number');
  }

  /** Which of `choices` it is, in any letter case; undefined when absent. */
  oneOf<Choice extends string>(choices: readonly Choice[]): Choice | undefined {
    if (this.isAbsent) return undefined;
    if (choices.includes(this.value as Choice)) return this.value as Choice;
    const given = this.text().toLowerCase();
    return (
      choices.find((choice) => choice.toLowerCase() === given) ?? this.fail(`must be one of ${choices.join(', ')}`)
    );
  }
}
