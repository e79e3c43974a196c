import type { JSX } from 'preact';

const RELATIVE = new Intl.RelativeTimeFormat('en', { numeric: 'auto' });
const EXACT = new Intl.DateTimeFormat(undefined, { dateStyle: 'medium', timeStyle: 'short' });
const UNITS = [
  ['year', 31_536_000],
  ['month', 2_592_000],
  ['day', 86_400],
  ['hour', 3600],
  ['minute', 60],
] as const;

export function Ago({ time }: { time: string | null }): JSX.Element {
  if (!time || Number.isNaN(Date.parse(time))) return <>never</>;
  const seconds = (Date.now() - Date.parse(time)) / 1000;
  const [unit, size] = UNITS.find((each) => seconds >= each[1]) ?? [];
  return (
    <time dateTime={time} title={EXACT.format(new Date(time))}>
      {unit ? RELATIVE.format(-Math.floor(seconds / size), unit) : 'just now'}
    </time>
  );
}
