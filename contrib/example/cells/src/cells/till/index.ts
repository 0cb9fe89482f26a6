import { priceOf } from "../prices/index.ts";

/** @implements spec://shop/SHOP#totals r=1 */
export function total(items: readonly string[]): number {
  return items.reduce((sum, item) => sum + priceOf(item), 0);
}
