import { useEffect, useState } from 'preact/hooks';

/** A value that components anywhere can show, and any code can set. */
export class Shared<Value> {
  #value: Value;
  readonly #listeners = new Set<(value: Value) => void>();

  constructor(value: Value) {
    this.#value = value;
  }

  get value(): Value {
    return this.#value;
  }

  set(value: Value): void {
    this.#value = value;
    for (const listener of this.#listeners) listener(value);
  }

  /** Gives the function that stops listening. */
  listen(listener: (value: Value) => void): () => void {
    this.#listeners.add(listener);
    return () => this.#listeners.delete(listener);
  }
}

export function useShared<Value>(shared: Shared<Value>): Value {
  const [, setSeen] = useState(shared.value);
  useEffect(() => {
    setSeen(shared.value);
    return shared.listen(setSeen);
  }, [shared]);
  return shared.value;
}
