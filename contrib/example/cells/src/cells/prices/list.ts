/** @scope spec://shop/SHOP#prices */

export const CENTS = new Map([
  ["tea", 240],
  ["scone", 310],
]);
