// `agentrt approvers`: reads and edits the approvers file. It needs no database.
import { existsSync, mkdirSync, statSync } from 'node:fs';
import { dirname, join, relative } from 'node:path';
import { codeOf, foldName, messageOf, sanitize, shellWord } from '../../core/index.ts';
import { readText, readUtf8, replaceFile, rewriteFile } from '../../disk/index.ts';
import { keyPath } from '../../operator/index.ts';
import {
  addApprover,
  addSlackKeys,
  readApprovers,
  removeApprover,
  type Approver,
} from '../../permissions/approvers/index.ts';
import { approversPath, baselinePath, nearestProject } from '../../project/index.ts';
import { formatTable, notify, notOneOf, print, printJson, UsageError } from '../shared/index.ts';
import { command, noWords } from './command.ts';

const VERBS = ['list', 'add', 'remove', 'slack'];
const MAX_KEY_FILE_BYTES = 2 ** 20;

/** The keys in a `.pub` file, or the one key that `typed` is itself. */
function keysIn(typed: string): string[] {
  if (/^\S+ AAAA/.test(typed)) return [typed.trim()];
  try {
    if (statSync(keyPath(typed)).size > MAX_KEY_FILE_BYTES) throw new Error('it is over 1 MiB');
    const text = readUtf8(keyPath(typed));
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
  if (existsSync(file)) {
    readApprovers(file);
    return rewriteFile(file, edit(readText(file)));
  }
  const text = edit(undefined);
  mkdirSync(dirname(file), { recursive: true });
  replaceFile(file, text);
}

const summaryOf = ({
  name,
  roles,
  ssh,
  passkeys,
  slack,
}: Approver): { name: string; roles: readonly string[]; keys: string[] } => ({
  name,
  roles,
  keys: [...[...ssh, ...passkeys].map(({ fingerprint }) => fingerprint), ...(slack ? [`slack:${slack}`] : [])],
});

function list(file: string, json: boolean): void {
  const listed = readApprovers(file);
  const approvers = [...listed.values()].map(summaryOf);
  const slackKeys = listed.slackKeys.map(({ fingerprint }) => fingerprint);
  if (json) return printJson({ file, approvers, ...(slackKeys.length > 0 && { slack_keys: slackKeys }) });
  const rows = approvers.map(({ name, roles, keys }) => [name, roles.join(', ') || '-', keys.join(' ') || '-']);
  print(
    rows.length > 0
      ? formatTable([['APPROVER', 'ROLES', 'KEYS'], ...rows])
      : sanitize(`${file} names nobody, so nothing can be approved`),
  );
  if (slackKeys.length > 0) print(`signs for those who answer in Slack: ${slackKeys.join(' ')}`);
}

export const approvers = command({
  flags: { ssh: 'list', passkey: 'list', role: 'list', slack: 'text', approvers: 'text' },
  prepare(flags, [verb = 'list', name, ...rest]) {
    if (!VERBS.includes(verb)) throw notOneOf(VERBS, verb);
    const [takesName, adds] = [verb === 'add' || verb === 'remove', verb === 'add' || verb === 'slack'];
    if (takesName && !name) throw new UsageError(`name the approver to ${verb}`);
    if (verb === 'slack' && (!flags.ssh || (name ?? flags.passkey ?? flags.role ?? flags.slack)))
      throw new UsageError("slack takes only --ssh KEY.pub, the server's key; for a person, use add NAME --slack ID");
    noWords(takesName ? rest : [name ?? []].flat());
    if (!adds && (flags.ssh ?? flags.passkey ?? flags.role ?? flags.slack))
      throw new UsageError(`${verb} takes no --ssh, --passkey, --role or --slack; to take one away, edit the file`);
    const ssh = (flags.ssh ?? []).flatMap(keysIn);
    const roles = (flags.role ?? []).flatMap((role) => role.split(',')).filter((role) => role.trim() !== '');
    return {
      async withoutDatabase(json) {
        const { agentsDir } = nearestProject();
        const named = flags.approvers ?? process.env['AGENTRT_APPROVERS'];
        const file = named || relative('.', approversPath(agentsDir) ?? join(agentsDir, 'approvers.yaml'));
        const isNew = !existsSync(file);
        if (verb === 'remove') readApprovers(file);
        if (verb === 'slack') rewrite(file, (text) => addSlackKeys(text, file, ssh));
        if (name)
          rewrite(file, (text) =>
            verb === 'add'
              ? addApprover(text, file, { name, ssh, passkeys: flags.passkey, roles, slack: flags.slack })
              : removeApprover(text ?? '', file, name),
          );
        if (name) notify(sanitize(`${verb === 'add' ? 'added' : 'removed'} ${foldName(name)} in ${file}`));
        list(file, json);
        if (isNew)
          notify('From now on, an approval under this file needs a signature: agentrt approve RUN -key YOUR_SSH_KEY');
        const baseline = relative('.', baselinePath(agentsDir));
        if (adds && !named && existsSync(baseline)) {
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
