/** How figures are written throughout the window. */

const whole = new Intl.NumberFormat('en', { maximumFractionDigits: 0 });
const twoDigits = new Intl.NumberFormat('en', { maximumSignificantDigits: 2 });
const clock = new Intl.DateTimeFormat('en', { hour: '2-digit', minute: '2-digit', hourCycle: 'h23' });

/** `48,210` */
export const formatCount = (count: number) => whole.format(count);

/** `1 file`, `48,210 files` */
export const plural = (count: number, noun: string) => `${formatCount(count)} ${noun}${count === 1 ? '' : 's'}`;

function scaled(value: number, base: number, units: string[]) {
  let step = 0;
  while (value >= 999.5 && step < units.length - 1) {
    value /= base;
    step += 1;
  }
  return `${(value < 10 ? twoDigits : whole).format(value)}${units[step] ?? ''}`;
}

/** `3.1 GB`, in powers of 1,024 like the sizes in a flow file. */
export const formatBytes = (bytes: number) => scaled(bytes, 1024, [' B', ' KB', ' MB', ' GB', ' TB', ' PB']);

/** `310/s`, `1.5k/s` */
export const formatRate = (perSecond: number) => `${scaled(perSecond, 1000, ['', 'k', 'M', 'G'])}/s`;

/** `360 ms`, `2 min` */
export function formatDuration(millis: number) {
  const seconds = millis / 1000;
  if (seconds < 1) return `${whole.format(millis)} ms`;
  if (seconds < 90) return `${twoDigits.format(seconds)} s`;
  if (seconds < 90 * 60) return `${whole.format(seconds / 60)} min`;
  if (seconds < 48 * 3600) return `${twoDigits.format(seconds / 3600)} h`;
  return `${whole.format(seconds / 86_400)} days`;
}

/** `13:41`, in the local time zone. */
export const formatClock = (millis: number) => clock.format(millis);
