import type { VNode } from 'preact';
import { useState } from 'preact/hooks';
import { sanitize } from '../../core/text.ts';
import type { Explanation, Field, Json, JsonObject } from '../../web/protocol.ts';
import { asText } from '../common/value.tsx';
import { AnswerDialog } from './answer-dialog.tsx';

const MAX_ROWS = 14;

/** The type of the value that is there, or else the schema's. */
function typeOf({ value, type, choices }: Field): string {
  if (value !== undefined) return typeof value;
  return choices ? 'string' : type === 'integer' ? 'number' : (type ?? 'object');
}

/** Undefined leaves the argument out. */
function parse(field: Field, typed: string): Json | undefined {
  const type = typeOf(field);
  if (typed === '' && !field.required) return undefined;
  // A text area gives every line break as a line feed.
  if (type === 'string') return /\r\n/.test(asText(field.value ?? '')) ? typed.replace(/\r?\n/g, '\r\n') : typed;
  try {
    return JSON.parse(typed) as Json;
  } catch {
    throw new Error(`"${field.name}" must be ${type === 'number' ? 'a number' : 'JSON'}.`);
  }
}

/** The owner of the call checks all of its schema, but by then a slip has failed the step. */
function checkBounds({ name, bounds = {} }: Field, value: Json | undefined): void {
  const {
    minimum = NaN,
    maximum = NaN,
    exclusiveMinimum = NaN,
    exclusiveMaximum = NaN,
    minLength = NaN,
    maxLength = NaN,
  } = bounds;
  const [size, length] = [typeof value === 'number' ? value : NaN, typeof value === 'string' ? [...value].length : NaN];
  const must = [
    size < minimum && `at least ${minimum}`,
    size > maximum && `at most ${maximum}`,
    size <= exclusiveMinimum && `above ${exclusiveMinimum}`,
    size >= exclusiveMaximum && `below ${exclusiveMaximum}`,
    length < minLength && `at least ${minLength} characters long`,
    length > maxLength && `at most ${maxLength} characters long`,
  ].find(Boolean);
  if (must) throw new Error(`"${name}" must be ${must}.`);
}

function Input({ field, text, onInput }: { field: Field; text: string; onInput: (text: string) => void }): VNode {
  const type = typeOf(field);
  const common = {
    value: text,
    disabled: field.sensitive,
    onInput: ({ currentTarget }: { currentTarget: { value: string } }) => onInput(currentTarget.value),
  };
  const choices = type === 'boolean' ? ['true', 'false'] : field.choices;
  if (choices) {
    return (
      <select {...common}>
        {!field.required && <option value="">(left out)</option>}
        {choices.map((choice) => (
          <option value={choice}>{sanitize(choice)}</option>
        ))}
      </select>
    );
  }
  if (type === 'number')
    return <input {...common} type="number" step={field.type === 'integer' ? 1 : 'any'} required={field.required} />;
  const first = asText(field.value ?? '');
  if (type === 'string' && !/[\r\n]/.test(first) && first.length < 80)
    return <input {...common} autocapitalize="none" spellcheck={false} />;
  return (
    <textarea {...common} class="code" spellcheck={false} rows={Math.min(MAX_ROWS, first.split('\n').length + 2)} />
  );
}

export function Amend({ approval, onClose }: { approval: Explanation; onClose: () => void }): VNode {
  const [edits, setEdits] = useState(new Map<string, string>());
  const firstText = ({ value }: Field): string => (value === undefined ? '' : asText(value));
  const isEdited = (field: Field): boolean => (edits.get(field.name) ?? firstText(field)) !== firstText(field);
  const args = (): JsonObject =>
    Object.fromEntries(
      approval.fields.flatMap((field) => {
        const value = isEdited(field) ? parse(field, edits.get(field.name) ?? '') : field.value;
        if (isEdited(field)) checkBounds(field, value);
        return value === undefined ? [] : [[field.name, value]];
      }),
    );
  return (
    <AnswerDialog
      items={[approval]}
      title="Amend, then approve"
      button="Approve as amended"
      answer={approval.fields.some(isEdited) ? () => ({ answer: 'approve', args: args() }) : undefined}
      onClose={onClose}
    >
      {approval.fields.map((field) => (
        <label>
          {sanitize(field.name)}
          <small>
            {field.sensitive ? 'Sensitive, so it stays as it is' : sanitize(field.description ?? field.title ?? '')}
          </small>
          <Input
            field={field}
            text={edits.get(field.name) ?? firstText(field)}
            onInput={(text) => setEdits(new Map(edits).set(field.name, text))}
          />
        </label>
      ))}
      <p class="muted">
        The amended call is checked again by its schema, rules and caps, and the agent is told what you changed.
      </p>
    </AnswerDialog>
  );
}
