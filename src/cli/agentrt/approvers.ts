// `agentrt approvers`: reads and edits the approvers file. It needs no database.
import { existsSync, mkdirSync, readFileSync, realpathSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { codeOf, foldName, messageOf, sanitize, shellWord } from '../../core/index.ts';
import { readText, replaceFile } from '../../disk/index.ts';
import { keyPath } from '../../operator/index.ts';
import { addApprover, readApprovers, removeApprover, type Approver } from '../../permissions/approvers/index.ts';
import { approversPath, baselinePath, nearestProject } from '../../project/index.ts';
import { formatTable, notify, print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';

const MAX_KEY_FILE_BYTES = 2 ** 20;

/** The keys in a `.pub` file, or the one key that `typed` is itself. */
function keysIn(typed: string): string[] {
  if (/^\S+ AAAA/.test(typed)) return [typed.trim()];
  try {
    if (statSync(keyPath(typed)).size > MAX_KEY_FILE_BYTES) throw new Error('it is over 1 MiB');
    const text = new TextDecoder().decode(readFileSync(keyPath(typed)));
    const lines = text
      .split('\n')
      .map((line) => line.trim())
      .filter((line) => line !== '' && !line.startsWith('#'));
    if (lines.length === 0) throw new Error('it is empty');
    return lines;
  } catch (error) {
    throw new UsageError(
      `cannot read the key ${typed}: ${codeOf(error) === 'ENOENT' ? 'there is no such file' : messageOf(error)}`,
    );
  }
}

function rewrite(file: string, edit: (text: string | undefined) => string): void {
  const isThere = existsSync(file);
  const text = edit(isThere ? readText(file) : undefined);
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(isThere ? realpathSync(file) : file, text, isThere ? { mode: statSync(file).mode } : {});
}

const summaryOf = ({
  name,
  roles,
  ssh,
  passkeys,
}: Approver): { name: string; roles: readonly string[]; keys: string[] } => ({
  name,
  roles,
  keys: [...ssh, ...passkeys].map(({ fingerprint }) => fingerprint),
});

function list(file: string, json: boolean): void {
  const approvers = [...readApprovers(file).values()].map(summaryOf);
  if (json) return printJson({ file, approvers });
  const rows = approvers.map(({ name, roles, keys }) => [name, roles.join(', ') || '-', keys.join(' ') || '-']);
  print(
    rows.length > 0
      ? formatTable([['APPROVER', 'ROLES', 'KEYS'], ...rows])
      : sanitize(`${file} names nobody, so nothing can be approved`),
  );
}

export const approvers = command({
  flags: { ssh: 'list', role: 'list', approvers: 'text' },
  prepare(flags, [verb = 'list', name, ...rest]) {
    if (!['list', 'add', 'remove'].includes(verb))
      throw new UsageError('approvers takes list, add NAME or remove NAME');
    if (verb !== 'list' && !name) throw new UsageError(`name the approver to ${verb}`);
    noWords(verb === 'list' ? [name ?? []].flat() : rest);
    if (verb !== 'add' && (flags.ssh ?? flags.role))
      throw new UsageError(`${verb} takes no --ssh or --role; to take one away, edit the file`);
    const ssh = (flags.ssh ?? []).flatMap(keysIn);
    const roles = (flags.role ?? []).flatMap((role) => role.split(',')).filter((role) => role.trim() !== '');
    return {
      async withoutDatabase(json) {
        const { agentsDir } = nearestProject();
        const named = flags.approvers ?? process.env['AGENTRT_APPROVERS'];
        const file = named || relative('.', approversPath(agentsDir) ?? join(agentsDir, 'approvers.yaml'));
        const isNew = !existsSync(file);
        if (verb === 'remove') readApprovers(file);
        if (name)
          rewrite(file, (text) =>
            verb === 'add' ? addApprover(text, file, { name, ssh, roles }) : removeApprover(text ?? '', file, name),
          );
        if (name) notify(sanitize(`${verb === 'add' ? 'added' : 'removed'} ${foldName(name)} in ${file}`));
        list(file, json);
        if (isNew)
          notify('From now on, an approval under this file needs a signature: agentrt approve RUN -key YOUR_SSH_KEY');
        const baseline = relative('.', baselinePath(agentsDir));
        if (verb === 'add' && !named && existsSync(baseline)) {
          notify(
            sanitize(
              `This adds authority, so the agents stop until it is accepted: agentrt manifest generate --out ${shellWord(baseline)}`,
            ),
          );
        }
      },
    };
  },
});
