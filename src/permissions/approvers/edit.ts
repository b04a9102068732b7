// Changes the text of an approvers file, and keeps its comments and order.
import type { Document, YAMLMap } from 'yaml';
import { AgentrtError, didYouMean, foldName, messageOf } from '../../core/index.ts';
import { editableYaml, yaml } from '../yaml.ts';
import { APPROVER_NAME, APPROVERS_VERSION, parseApprovers, slackIdOf, withPlainSpace } from './file.ts';
import { parsePasskey } from './passkey.ts';
import { parseSshKey } from './ssh.ts';

const EMPTY = `# Who may approve. Whoever can change this file decides that, so review it as you do code.
version: ${APPROVERS_VERSION}
`;

export interface ApproverChange {
  readonly name: string;
  /** Lines of `.pub` files. */
  readonly ssh: readonly string[];
  /** Each as the web inbox gives it: `ORIGIN,ID,PUBLIC_KEY`. */
  readonly passkeys?: readonly string[];
  readonly roles: readonly string[];
  /** Their user id in Slack. It replaces any other. */
  readonly slack?: string | undefined;
}

const invalid = (message: string): AgentrtError => new AgentrtError('invalid_argument', message);

/** The key of `map` that is `name` in some letter case, or else `name`. */
function keyIn(map: YAMLMap, name: string): unknown {
  return map.items.find(({ key }) => foldName(String(key)) === name)?.key ?? name;
}

/** The map under `name`, which is made if there is none. */
function mapIn(document: Document, parent: YAMLMap, name: string): YAMLMap {
  const found = parent.get(keyIn(parent, name));
  if (yaml().isMap(found)) return found;
  const made = document.createNode({});
  parent.set(keyIn(parent, name), made);
  return made;
}

function edited(text: string, file: string, edit: (document: Document, approvers: YAMLMap) => void): string {
  const document = editableYaml(withPlainSpace(text));
  edit(document, mapIn(document, document.contents as YAMLMap, 'approvers'));
  const result = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  parseApprovers(result, file);
  return result;
}

function given<Value>(read: () => Value): Value {
  try {
    return read();
  } catch (error) {
    throw invalid(messageOf(error));
  }
}

const fingerprintOf = (line: string): string => given(() => parseSshKey(line).fingerprint);

function passkeyEntry(text: string): { id: string; public_key: string; origin: string } {
  const [origin = '', id = '', key = '', extra] = text.split(',').map((part) => part.trim());
  if (key === '' || extra !== undefined)
    throw invalid('that is no whole passkey; copy it from the page of agentrt web');
  return { id, public_key: key, origin: given(() => parsePasskey(id, key, origin)).origin };
}

/** Adds to the list under `member`, which may be missing, or written as its one item. */
function extend(document: Document, map: YAMLMap, member: string, added: readonly unknown[]): void {
  const list = map.get(keyIn(map, member));
  if (yaml().isSeq(list)) for (const item of added) list.add(item);
  else if (added.length > 0) {
    const items = list === undefined || list === null ? added : [list, ...added];
    map.set(keyIn(map, member), document.createNode(items, { flow: member === 'roles' }));
  }
}

/** Adds a person, or keys and roles to one who is there. `text` is undefined where there is no file yet. */
export function addApprover(
  text: string = EMPTY,
  file: string,
  { ssh, passkeys = [], roles, ...change }: ApproverChange,
): string {
  const name = foldName(change.name);
  if (!APPROVER_NAME.test(name)) throw invalid("an approver's name is 1 to 100 letters, digits or any of _ . @ + -");
  const known = parseApprovers(text, file).get(name);
  const slack = change.slack === undefined ? undefined : given(() => slackIdOf(change.slack ?? ''));
  if (!known && ssh.length + passkeys.length === 0 && !slack)
    throw invalid(`${name} needs a key; give their public one with --ssh, or make a passkey in agentrt web`);
  const newPasskeys = passkeys.map(passkeyEntry).filter((entry) => !known?.passkeys.some(({ id }) => id === entry.id));
  const newKeys = ssh.filter((line) => !known?.ssh.some(({ fingerprint }) => fingerprint === fingerprintOf(line)));
  const newRoles = [...new Set(roles.map(foldName))].filter((role) => !known?.roles.includes(role));
  newKeys.forEach(fingerprintOf);
  return edited(text, file, (document, approvers) => {
    const person = mapIn(document, approvers, name);
    extend(document, person, 'roles', newRoles);
    extend(document, person, 'ssh', newKeys);
    extend(document, person, 'passkeys', newPasskeys);
    if (slack) person.set(keyIn(person, 'slack'), slack);
  });
}

/** Adds keys with which a server may sign for people who answer in Slack. */
export function addSlackKeys(text: string = EMPTY, file: string, ssh: readonly string[]): string {
  const known = parseApprovers(text, file).slackKeys.map(({ fingerprint }) => fingerprint);
  const added = ssh.filter((line) => !known.includes(fingerprintOf(line)));
  return edited(text, file, (document) =>
    extend(document, mapIn(document, document.contents as YAMLMap, 'slack'), 'ssh', added),
  );
}

export function removeApprover(text: string, file: string, typed: string): string {
  const name = foldName(typed);
  const known = parseApprovers(text, file);
  if (!known.has(name)) throw invalid(`${file} has no approver ${typed}; ${didYouMean(name, [...known.keys()])}`);
  return edited(text, file, (_, approvers) => void approvers.delete(keyIn(approvers, name)));
}
