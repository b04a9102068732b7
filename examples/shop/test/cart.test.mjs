import assert from 'node:assert/strict';
import { test } from 'node:test';
import { totalOf } from '../src/cart.mjs';

const mug = { price: 1200, weight: 400 };

test('a small order pays for a parcel', () => {
  assert.equal(totalOf([{ ...mug, count: 2 }]), 2890);
});
