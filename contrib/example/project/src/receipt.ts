import type { Order } from "./order.js";

export function receipt(order: Order): string {
  const names = order.loaves.map((loaf) => loaf.name).toSorted();
  return [...names, `total ${(order.total() / 100).toFixed(2)}`].join("\n");
}
