import { useLayoutEffect, useRef } from 'preact/hooks';

type Keys = Record<string, (() => void) | false | undefined>;

const isTyping = (target: EventTarget | null): boolean =>
  target instanceof Element && target.matches('input:not([type=checkbox]), textarea, select');

/** Single keys, unless someone is typing or a dialog is open. Holding a key down repeats only j and k. */
export function useKeys(keys: Keys): void {
  const latest = useRef(keys);
  latest.current = keys;
  useLayoutEffect(() => {
    function onKey(event: KeyboardEvent): void {
      const { key, ctrlKey, metaKey, altKey, repeat, target } = event;
      const act = latest.current[key];
      if (!act || ctrlKey || metaKey || altKey || isTyping(target) || document.querySelector('dialog[open]')) return;
      event.preventDefault();
      if (!repeat || key === 'j' || key === 'k') act();
    }
    addEventListener('keydown', onKey);
    return () => removeEventListener('keydown', onKey);
  }, []);
}
