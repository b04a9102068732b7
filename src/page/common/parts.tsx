// The small pieces that every view is made of.
import type { ComponentChildren, VNode } from 'preact';
import { useEffect, useId, useLayoutEffect, useRef, useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { RequestError } from './api.ts';
import { dateTime, duration, sentence } from './format.ts';
import { Icon, type IconName } from './icon.tsx';
import { useKeys } from './keys.ts';
import { Shared, useShared } from './shared.ts';

const SEARCH_DELAY_MS = 150;

export type Tone = 'good' | 'warn' | 'bad' | 'plain';
const ICONS = { good: 'check', warn: 'alert', bad: 'alert', plain: 'info' } as const;

const now = new Shared(Date.now());
setInterval(() => now.set(Date.now()), 1000);

export function useMsSince(at: string | null): number {
  const time = useShared(now);
  return at === null ? 0 : time - Date.parse(at);
}

export function Age({ at }: { at: string }): VNode {
  return (
    <time dateTime={at} title={dateTime(at)}>
      {duration(Math.max(1000, useMsSince(at)))}
    </time>
  );
}

export function Notice(props: { tone: Tone; icon?: IconName; title?: string; children?: ComponentChildren }): VNode {
  const { tone, icon = ICONS[tone], title, children } = props;
  return (
    <div class={`notice ${tone}`}>
      <Icon name={icon} />
      <div>
        {title && <strong>{title} </strong>}
        {children}
      </div>
    </div>
  );
}

export const Problem = ({ text }: { text: string | undefined }): VNode => (
  <div role="alert">{text && <Notice tone="bad">{sentence(sanitize(text))}</Notice>}</div>
);

export function Empty({
  icon,
  title,
  children,
}: {
  icon: IconName;
  title: string;
  children?: ComponentChildren;
}): VNode {
  return (
    <div class="empty">
      <Icon name={icon} />
      <h2>{title}</h2>
      <p>{children}</p>
    </div>
  );
}

/** What stands in for data that has not come. */
export function Missing({ error }: { error?: RequestError | undefined }): VNode {
  if (error && error.code !== 'offline') {
    return (
      <Empty icon="alert" title="This cannot be shown">
        {sentence(sanitize(error.message))}
      </Empty>
    );
  }
  return (
    <div class="loading" role="status" aria-label="Loading">
      <i />
      <i />
      <i />
    </div>
  );
}

/** `adding` is drawn after what is used. */
export function Meter({ used, adding = 0, max }: { used: number; adding?: number; max: number }): VNode {
  const width = (part: number): { width: string } => ({ width: `${Math.min(100, (100 * part) / max)}%` });
  return (
    <div class={`meter ${used + adding > 0.9 * max ? 'full' : ''}`} aria-hidden="true">
      <i style={width(used)} />
      <i class="adding" style={width(adding)} />
    </div>
  );
}

export function Search({
  label,
  value,
  onSearch,
}: {
  label: string;
  value: string;
  onSearch: (text: string) => void;
}): VNode {
  const [typed, setTyped] = useState(value);
  const input = useRef<HTMLInputElement>(null);
  useKeys({ '/': () => input.current?.focus() });
  useEffect(() => setTyped(value), [value]);
  useEffect(() => {
    const timer = setTimeout(() => typed !== value && onSearch(typed), SEARCH_DELAY_MS);
    return () => clearTimeout(timer);
  }, [typed]);
  return (
    <div class="search">
      <Icon name="search" />
      <input
        ref={input}
        type="search"
        aria-label={label}
        placeholder={label}
        maxLength={300}
        value={typed}
        onInput={({ currentTarget }) => setTyped(currentTarget.value)}
        onKeyDown={({ key, currentTarget }) => (key === 'Enter' || key === 'Escape') && currentTarget.blur()}
      />
    </div>
  );
}

interface DialogProps {
  readonly title: string;
  readonly onClose: () => void;
  /** On its submit button, on Enter in a field, and on Ctrl-Enter anywhere in it. */
  readonly onSubmit?: () => void;
  readonly buttons?: ComponentChildren;
  readonly problem?: string | undefined;
  readonly isWide?: boolean;
  readonly children: ComponentChildren;
}

export function Dialog({ title, onClose, onSubmit, buttons, problem, isWide, children }: DialogProps): VNode {
  const dialog = useRef<HTMLDialogElement>(null);
  const id = useId();
  useLayoutEffect(() => {
    const opened = dialog.current;
    opened?.showModal();
    // Closing gives the focus back to where it was.
    return () => opened?.close();
  }, []);
  return (
    <dialog ref={dialog} class={isWide ? 'wide' : undefined} aria-labelledby={id} onCancel={onClose}>
      <form
        onSubmit={(event) => (event.preventDefault(), onSubmit?.())}
        onKeyDown={({ key, ctrlKey, metaKey, currentTarget }) => {
          if (key === 'Enter' && (ctrlKey || metaKey))
            currentTarget.querySelector<HTMLElement>('[type=submit]')?.click();
        }}
      >
        <h2 id={id}>{title}</h2>
        <div class="dialog-body" tabIndex={isWide ? 0 : undefined}>
          {children}
        </div>
        <Problem text={problem} />
        <div class="dialog-buttons">
          <button type="button" onClick={onClose}>
            {buttons ? 'Cancel' : 'Close'}
          </button>
          {buttons}
        </div>
      </form>
    </dialog>
  );
}
