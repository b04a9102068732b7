// A relay between `agentrt serve` and a person. Here the person is at this terminal; a real relay would post to a chat
// and check who pressed the button. See docs/notifications.md.
//
//   node examples/relay/relay.mjs [PORT] [DECISIONS_URL]
import { randomUUID } from 'node:crypto';
import { createServer } from 'node:http';
import { createInterface } from 'node:readline';
import { buffer } from 'node:stream/consumers';
import { Webhook } from 'standardwebhooks';

const [port = 7788, decisionsUrl = 'http://127.0.0.1:7787/decisions'] = process.argv.slice(2);
if (!process.env.AGENTRT_ANNOUNCE_SECRET || !process.env.AGENTRT_DECISION_SECRET) {
  console.error('error: set AGENTRT_ANNOUNCE_SECRET and AGENTRT_DECISION_SECRET to what agentrt serve has');
  process.exit(2);
}
const announcements = new Webhook(process.env.AGENTRT_ANNOUNCE_SECRET);
const decisions = new Webhook(process.env.AGENTRT_DECISION_SECRET);
const shown = new Map();

const server = createServer(async (request, response) => {
  try {
    const { approval, text } = announcements.verify(await buffer(request), request.headers).data;
    // An announcement can come more than once.
    if (!shown.has(approval.id))
      console.log(`${text}\ntype: approve ${approval.id}   or: reject ${approval.id} [note]`);
    shown.set(approval.id, approval);
    response.writeHead(204).end();
  } catch {
    response.writeHead(401).end();
  }
}).listen(port, '127.0.0.1', () => console.log(`relay at http://127.0.0.1:${server.address().port}`));

async function decide({ id, run_id, hash }, answer, note) {
  const data = { run_id, approval_id: id, hash, answer, note, by: process.env.USER ?? 'relay' };
  const body = JSON.stringify({ type: 'approval.decision', version: 1, data });
  const [messageId, now] = [`msg_${randomUUID()}`, new Date()];
  const headers = {
    'content-type': 'application/json',
    'webhook-id': messageId,
    'webhook-timestamp': String(Math.floor(now / 1000)),
    'webhook-signature': decisions.sign(messageId, now, body),
  };
  const { approval, error } = await (await fetch(decisionsUrl, { method: 'POST', headers, body })).json();
  return approval ? `${id}: ${approval.status}` : error.message;
}

for await (const line of createInterface({ input: process.stdin })) {
  const [answer, id, ...note] = line.trim().split(/\s+/);
  if (!shown.has(id)) console.log('no such approval was announced');
  else console.log(await decide(shown.get(id), answer, note.join(' ')).catch(() => `cannot reach ${decisionsUrl}`));
}
server.close().closeAllConnections();
