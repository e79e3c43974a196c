// What the vault page's two halves agree on.

export interface Item {
  readonly name: string;
  /** The project that holds it. */
  readonly project: string;
  readonly description: string;
  readonly exposure: string;
  readonly hosts?: readonly string[];
  readonly version: number;
  readonly updated_at: string;
  readonly last_used_at: string | null;
}

export interface Overview {
  readonly project: string;
  readonly projects: { name: string; description: string; count: number }[];
  readonly items: Item[];
  readonly files: string[];
  /** Newest first. */
  readonly activity: { time: string; action: string; outcome: string; names: string[]; more: number; by: string }[];
}

export interface Uses {
  readonly total: number;
  readonly days: { date: string; count: number }[];
}
