/** What the relay does in a bubblewrap sandbox before the command starts. It reads this from `orders.json` beside it. */
export interface RelayOrders {
  /** Where it serves the broker. */
  readonly port: number;
  /** It listens at `address`, on the target's own port. */
  readonly forwards: readonly { readonly address: string; readonly host: string; readonly port: number }[];
  readonly published: readonly number[];
  /** For a home that lasts. A guest may have left links to anywhere in that, so they are made from inside. */
  readonly links: readonly (readonly [target: string, path: string])[];
}
