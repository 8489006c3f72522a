/** Whole dollars, as `$1,906`. `toLocaleString` would spend more time starting up than a whole command takes. */
export function dollars(amount: number): string {
  return `$${String(Math.round(amount)).replace(/\B(?=(\d{3})+$)/g, ",")}`;
}

/** A price for an hour, as `$0.0816`. */
export function hourlyPrice(price: number | null | undefined): string {
  return price === null || price === undefined ? "unknown" : `$${price.toFixed(4)}`;
}
