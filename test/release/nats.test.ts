// What each release left on a NATS server, put on a new one.
import { readFileSync } from 'node:fs';
import { join } from 'node:path';
import { jetstream, jetstreamManager } from '@nats-io/jetstream';
import { connect } from '@nats-io/transport-node';
import { expect, test } from 'vitest';
import { machine } from '../nats/fleet.ts';
import { hasNats, startNats } from '../support/nats-server.ts';
import { RELEASES } from './restore.ts';

const stored = (path: string) => readFileSync(join(import.meta.dirname, path), 'utf8');

async function restoreStreams(url: string, streams) {
  const nats = await connect({ servers: url });
  for (const { config, records } of streams) {
    await (await jetstreamManager(nats)).streams.add(config);
    for (const [subject, text] of Object.entries<string>(records)) await jetstream(nats).publish(subject, text);
  }
  await nats.close();
}

test.skipIf(!hasNats).each(RELEASES)(
  'the messages that release %s left on NATS are read and answered',
  async (release) => {
    const { uncollected, waiting, streams } = JSON.parse(stored(`nats/${release}.json`));
    const { url } = await startNats();
    await restoreStreams(url, streams);
    const files = ['agents/clerk/AGENT.md', 'handbook.md'].map((path) => [path, stored(`${release}/${path}`)]);
    const [asker, host] = [{}, Object.fromEntries(files)].map((held) => machine({ ASK_TRANSPORT: url }, held));

    expect((await asker.ask('wait', 'clerk', uncollected)).stdout).toContain('We release on Tuesdays.');
    expect((await asker.ask('log', 'clerk')).stdout).toContain('Every change gets one review.');
    expect((await asker.ask('peek', 'clerk')).stdout).toContain(waiting);

    // The agent is still tied to the database of the example.
    const refused = host.start('agent-runner', []);
    await expect.poll(() => refused.output.stderr).toContain('/project/.agentrt/runs.db');
    refused.child.kill();
    await refused.done;
    expect((await host.ask('forget', 'clerk')).code).toBe(0);
    await host.runner(['clerk']);
    expect((await asker.ask('wait', 'clerk', waiting)).stdout).toContain('We release on Tuesdays.');
  },
);
