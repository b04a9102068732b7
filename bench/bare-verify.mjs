// The least that checking a chain can do: read each row and hash it.
import { hash } from 'node:crypto';
import Database from 'better-sqlite3';

const net = (text) => `${Buffer.byteLength(text)}:${text},`;
const rows = new Database(process.argv[2], { readonly: true })
  .prepare('SELECT seq, run_id, step_id, at, type, payload_json, hash FROM events ORDER BY seq')
  .raw();
let previous = '';
for (const [seq, runId, stepId, at, type, payload, stored] of rows.iterate()) {
  previous = hash(
    'sha256',
    net(previous) + net(String(seq)) + net(runId) + net(stepId) + net(at) + net(type) + net(payload),
  );
  if (previous !== stored) process.exit(1);
}
