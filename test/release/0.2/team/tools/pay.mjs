import { defineTool } from 'agentrt';

const input = { type: 'object', properties: { usd: { type: 'number' }, to: { type: 'string' } } };
export const pay = defineTool({ name: 'pay', description: 'Pays', input, effect: 'remote_mutation', execute: ({ usd }) => `paid ${usd}` });
