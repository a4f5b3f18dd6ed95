import type { Tone } from '../controls';
import { formatClock } from '../design/format';
import { Loaded } from '../forms/Loaded';
import { useQuery } from '../forms/query';
import type { HistoryPoint, HistoryQuery } from '../generated';
import { useSession } from '../session/context';
import { useTotals } from '../session/live';

/** Fetched again only while figures arrive. */
export const useHistory = (of: HistoryQuery) => {
  const session = useSession();
  return useQuery(of, () => session.api.getHistory(of), { pulse: useTotals(), restMillis: 2000 });
};

const HEIGHT = 100;

/** Null is a gap: what was not known is not drawn as zero. */
export function Area({ values, label, tone = 'info' }: { values: (number | null)[]; label: string; tone?: Tone }) {
  const top = Math.max(0, ...values.map((value) => value ?? 0)) || 1;
  let line = '';
  let fill = '';
  values.forEach((value, x) => {
    if (value === null) return;
    const point = `${x} ${(HEIGHT * (1 - value / top)).toFixed(1)}`;
    const starts = values[x - 1] == null;
    const ends = values[x + 1] == null;
    line += `${starts ? 'M' : 'L'}${point}`;
    fill += `${starts ? `M${x} ${HEIGHT}` : ''}L${point}${ends ? `V${HEIGHT}Z` : ''}`;
  });
  return (
    <svg
      className="area"
      data-tone={tone}
      role="img"
      aria-label={label}
      viewBox={`0 0 ${Math.max(1, values.length - 1)} ${HEIGHT}`}
      preserveAspectRatio="none"
    >
      <path className="area-fill" d={fill} />
      <path className="area-line" d={line} />
    </svg>
  );
}

export interface Series {
  title: string;
  /** `seconds` is the length of the point's step. */
  value: (point: HistoryPoint, seconds: number) => number;
  format: (value: number) => string;
  tone?: Tone;
}

export function Charts({ of, series }: { of: HistoryQuery; series: Series[] }) {
  const history = useHistory(of);
  return (
    <Loaded query={history} what="history">
      {({ points, step_ms }) => {
        const first = points[0];
        const last = points.at(-1);
        const drawn = series
          .map((one) => ({ ...one, values: points.map((point) => one.value(point, step_ms / 1000)) }))
          .filter(({ values }) => values.some((value) => value > 0));
        if (!first || !last || points.length < 2 || drawn.length === 0) {
          return <p className="muted small">Charts of the last 15 minutes appear here once data moves.</p>;
        }
        return (
          <div className="framed stack">
            {drawn.map(({ title, values, format, tone }) => {
              const peak = `peak ${format(Math.max(...values))}`;
              return (
                <figure key={title} className="chart">
                  <figcaption className="row small">
                    <span className="grow">{title}</span>
                    <span className="muted figure">{peak}</span>
                  </figcaption>
                  <Area values={values} label={`${title}, ${peak}`} tone={tone} />
                </figure>
              );
            })}
            <p className="row muted small figure">
              <span className="grow">{formatClock(first.at)}</span>
              {formatClock(last.at + step_ms)}
            </p>
          </div>
        );
      }}
    </Loaded>
  );
}
