import { AgentrtError, isList, isObject } from '../../core/index.ts';

/** A value in a manifest. An absent or null one reads as empty; one of another type is an error that names its place. */
export class Shape {
  readonly value: unknown;
  readonly isAbsent: boolean;
  readonly #source: string;
  readonly #place: string;

  constructor(value: unknown, source: string, place = '') {
    this.value = value;
    this.isAbsent = value === undefined || value === null;
    this.#source = source;
    this.#place = place;
  }

  fail(problem: string): never {
    const subject = this.#place.slice(1) || 'it';
    throw new AgentrtError('invalid_manifest', `${this.#source} is not a valid manifest: ${subject} ${problem}`);
  }

  #object(): Record<string, unknown> {
    return isObject(this.value) ? this.value : this.isAbsent ? {} : this.fail('must be an object');
  }

  at(key: string): Shape {
    return new Shape(this.#object()[key], this.#source, `${this.#place}.${key}`);
  }

  entries(): [string, Shape][] {
    return Object.keys(this.#object()).map((key) => [key, this.at(key)]);
  }

  items(): Shape[] {
    const list = isList(this.value) ? this.value : this.isAbsent ? [] : this.fail('must be a list');
    return list.map((item, index) => new Shape(item, this.#source, `${this.#place}[${index}]`));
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
    const given = this.text().toLowerCase();
    return (
      choices.find((choice) => choice.toLowerCase() === given) ?? this.fail(`must be one of ${choices.join(', ')}`)
    );
  }
}
