// What the vault page's two halves agree on.

export interface ListedItem {
  readonly name: string;
  /** The project that holds it. */
  readonly project: string;
  readonly description: string;
  readonly exposure: string;
  readonly hosts?: readonly string[];
  readonly ref?: string;
  readonly version: number;
  readonly updated_at: string;
  readonly last_used_at: string | null;
}

export interface Overview {
  readonly project: string;
  readonly projects: { name: string; title: string; description: string; secrets: number }[];
  readonly items: ListedItem[];
  readonly files: string[];
  /** Newest first. */
  readonly activity: { time: string; action: string; outcome: string; names: string[]; more: number; by: string }[];
}

export interface Changed {
  /** What the person should know about the value that was stored. */
  readonly notice?: string;
}

export interface Uses {
  readonly total: number;
  readonly days: { date: string; count: number }[];
}

export const LINK_LIFE_MS = 15 * 60_000;
