import type { JSX } from 'preact';
import { useEffect, useState } from 'preact/hooks';
import type { Uses } from '../contract.js';
import { ask } from './api.js';

const DAY = new Intl.DateTimeFormat('en', { month: 'short', day: 'numeric', timeZone: 'UTC' });
const dayOf = (date = ''): string => (date ? DAY.format(new Date(date)) : '');
const usesOf = (count: number): string => `${count.toLocaleString('en')} ${count === 1 ? 'use' : 'uses'}`;

export function Chart({
  project,
  name,
  days,
  lastUse,
}: {
  project: string;
  name: string;
  days: number;
  lastUse: string | null;
}): JSX.Element {
  const [uses, setUses] = useState<Uses | 'failed'>();
  useEffect(() => {
    let isWanted = true;
    void ask<Uses>('uses', { project, name, days: String(days) })
      .catch(() => 'failed' as const)
      .then((answer) => isWanted && setUses(answer));
    return () => void (isWanted = false);
  }, [project, name, days, lastUse]);
  if (uses === 'failed') return <p class="problem">Its uses could not be loaded.</p>;

  const all = uses?.days ?? [];
  const most = Math.max(0, ...all.map(({ count }) => count));
  const used = all.filter(({ count }) => count > 0).map(({ date, count }) => `${dayOf(date)}: ${count}`);
  return (
    <figure>
      <div class="axis" aria-hidden="true">
        <span>Uses per day</span>
        <span>{most > 0 && `most: ${most.toLocaleString('en')}`}</span>
      </div>
      <div class="bars" role="img" aria-label={`Uses per day. ${used.join(', ') || 'None'}.`}>
        {all.map(({ date, count }) => (
          <span title={`${dayOf(date)}: ${usesOf(count)}`}>
            <span class={count > 0 ? 'used' : ''} style={{ height: `${(count / (most || 1)) * 100}%` }} />
          </span>
        ))}
      </div>
      <div class="axis" aria-hidden="true">
        <span>{dayOf(all[0]?.date)}</span>
        <span>Today</span>
      </div>
      <figcaption>
        {uses ? (
          <>
            <strong>{usesOf(uses.total)}</strong> in the last {all.length} days
          </>
        ) : (
          'Loading…'
        )}
      </figcaption>
    </figure>
  );
}
