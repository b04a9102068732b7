// What make-examples.mjs and the tests of its examples share. Stored approvals are bound to these arguments.
import { symlinkSync } from 'node:fs';
import { join } from 'node:path';

const USD = {
  spent: 4000,
  signed: 600,
  'half-signed': 700,
  amended: 400,
  granting: 60,
  granted: 70,
  permitted: 20,
  paused: 10,
};
export const REFUNDS = Object.fromEntries(Object.entries(USD).map(([order, usd]) => [order, { order, usd }]));

/** Gives the stored team its model and its MCP server, which are not part of any release. */
export function linkTeam(root) {
  symlinkSync(join(import.meta.dirname, '../support/stand-in-model.mjs'), join(root, 'model.mjs'));
  symlinkSync(join(import.meta.dirname, '../proxy/server.mjs'), join(root, 'server.mjs'));
}
