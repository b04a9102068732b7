import type { Project } from '../project/index.ts';
import type { Transport } from './contract.ts';
import { openFileTransport } from './files/transport.ts';

/** The transport that `flag` names, or else ASK_TRANSPORT: `files`, the default, or the URL of a NATS server. */
export async function openTransport(project: Project, flag: string | undefined): Promise<Transport> {
  const setting = (flag ?? (process.env['ASK_TRANSPORT'] || 'files')).trim();
  if (setting.toLowerCase() === 'files') return openFileTransport(project);
  return (await import('./nats/transport.ts')).openNatsTransport(project, setting, process.env);
}
