// Writes a config, and changes its clients while keeping its comments and order.
import { randomBytes } from 'node:crypto';
import { isMap, type Document, type YAMLMap } from 'yaml';
import { didYouMean, sha256 } from '../core/index.ts';
import { editableYaml, foldKey } from '../permissions/index.ts';
import { invalid } from '../runtime/index.ts';
import { CLIENT_NAME, CLIENT_NAME_RULE, CONFIG_VERSION, parseGateConfig } from './config.ts';

export const STARTER_CONFIG = `# What clients of agentrt-gate may do. Review it as you do code.
version: ${CONFIG_VERSION}

# These two are examples. An effect is read_only, local_mutation, remote_mutation or destructive.
tools:
  lookup:
    effect: read_only
  refund:
    effect: remote_mutation
    input:
      type: object
      properties: {order: {type: string}, usd: {type: number, minimum: 0}}
      required: [order, usd]

# With no rule, a read runs and a change waits for a person.
deny:
  - {tool: refund, when: {usd: {min: 5000}}}
auto:
  - {tool: refund, when: {usd: {max: 50}}}
caps:
  - {tool: refund, sum: usd, max: 10000, per: 24h}
`;

/** The key of `map` that the config's reader takes for `name`. */
function keyIn(map: YAMLMap, name: string): unknown {
  return map.items.find(({ key }) => foldKey(String(key)) === foldKey(name))?.key ?? name;
}

const keyOfClient = (clients: YAMLMap, name: string): unknown =>
  clients.items.find(({ key }) => String(key) === name)?.key ?? name;

function edited(text: string, file: string, edit: (clients: YAMLMap, document: Document) => void): string {
  const document = editableYaml(text);
  const root = document.contents as YAMLMap;
  const key = keyIn(root, 'clients');
  const found = root.get(key);
  const clients = isMap(found) && found.items.length > 0 ? found : (document.createNode({}) as YAMLMap);
  root.set(key, clients);
  edit(clients, document);
  const result = document.toString({ lineWidth: 0, flowCollectionPadding: false });
  parseGateConfig(result, file);
  return result;
}

/** Gives the new text, and a token of which it holds only the hash. With `another`, a known client gets one more token. */
export function addClient(
  text: string,
  file: string,
  { name, tools, another }: { name: string; tools: readonly string[] | undefined; another: boolean },
): { text: string; token: string } {
  if (!CLIENT_NAME.test(name)) throw invalid(CLIENT_NAME_RULE);
  const config = parseGateConfig(text, file);
  const known = config.clients.find((client) => client.name === name);
  if (known && !another) throw invalid(`${file} has a client ${name} already; --another gives it a second token`);
  if (another && !known) throw invalid(`${file} has no client ${name} yet; leave --another out`);
  const unknown = tools?.find((tool) => !config.tools.has(tool));
  if (unknown !== undefined)
    throw invalid(`${file} has no tool ${unknown}; ${didYouMean(unknown, [...config.tools.keys()])}`);

  const token = `agt_${randomBytes(32).toString('base64url')}`;
  const result = edited(text, file, (clients, document) => {
    const key = keyOfClient(clients, name);
    const found = clients.get(key);
    const client = isMap(found) ? found : (document.createNode({}) as YAMLMap);
    clients.set(key, client);
    client.set(
      keyIn(client, 'token_sha256'),
      known ? document.createNode([...known.tokenHashes, sha256(token)]) : sha256(token),
    );
    if (tools) client.set(keyIn(client, 'tools'), document.createNode(tools, { flow: true }));
  });
  return { text: result, token };
}

export function removeClient(text: string, file: string, name: string): string {
  const names = parseGateConfig(text, file).clients.map((client) => client.name);
  if (!names.includes(name)) throw invalid(`${file} has no client ${name}; ${didYouMean(name, names)}`);
  return edited(text, file, (clients) => void clients.delete(keyOfClient(clients, name)));
}
