import { shippingFor } from './shipping.mjs';

/** Amounts are in cents. */
export function totalOf(items) {
  const goods = items.reduce((sum, { price, count }) => sum + price * count, 0);
  const grams = items.reduce((sum, { weight, count }) => sum + weight * count, 0);
  return goods + shippingFor(grams);
}
