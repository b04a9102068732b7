// Prints the shop's prices, raised by a percentage: node scripts/reprice.mjs --percent 4
import { parseArgs } from 'node:util';

const PRICES = { mug: 1200, teapot: 3400, tray: 1900 };
const { percent } = parseArgs({ options: { percent: { type: 'string' } } }).values;

for (const [name, cents] of Object.entries(PRICES)) console.log(name, Math.round(cents * (1 + percent / 100)));
