const PARCEL = 490;
const HEAVY_PARCEL = 990;

export function shippingFor(grams) {
  return grams > 2000 ? HEAVY_PARCEL : PARCEL;
}
