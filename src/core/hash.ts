import { hash } from 'node:crypto';
import canonicalize from 'canonicalize';

/** Hex SHA-256. */
export function sha256(data: string | Uint8Array): string {
  return hash('sha256', data);
}

/** RFC 8785 text: equal values give equal text, whatever the order of their keys. */
export function canonical(value: unknown): string {
  return canonicalize(value) ?? 'null';
}

/** Hex SHA-256 of a value's canonical text. */
export function hashOf(value: unknown): string {
  return sha256(canonical(value));
}
