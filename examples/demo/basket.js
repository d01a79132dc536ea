/** The price of a basket in cents, after a discount in percent. */
export function total(items, discountPercent = 0) {
  const cents = items.reduce((sum, item) => sum + item.cents, 0);
  return Math.round(cents * (1 - discountPercent / 100));
}
