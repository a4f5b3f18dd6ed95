/** A term of a search: double quotes keep spaces within it. */
const TERM = /(?:"(?:\\.|[^"\\])*"|[^\s"])+/g;
const LOCAL_TIME = /^(after|before):(\d{4}-\d\d-\d\d)?[T ]?(\d\d?:\d\d(?::\d\d(?:\.\d+)?)?|\d\d)?$/;

const twoDigits = (part: number | string) => String(part).padStart(2, '0');
const dayOf = (date: Date) => `${date.getFullYear()}-${twoDigits(date.getMonth() + 1)}-${twoDigits(date.getDate())}`;

/**
 * Gives each time with no offset that of this computer, since the table shows times in that zone and a server
 * may be in another. A time with no date is today's, as in the table.
 */
export function inOwnZone(query: string) {
  return query.replace(TERM, (term) => {
    const [, key, date, time] = LOCAL_TIME.exec(term.replaceAll('"', '')) ?? [];
    if (!key || (!date && !time)) return term;
    const [hours = '0', minutes = '0', seconds = '00'] = time?.split(':') ?? [];
    const day = date ?? dayOf(new Date());
    const moment = new Date(`${day}T${twoDigits(hours)}:${twoDigits(minutes)}:${seconds}`);
    // The server names the mistake in a day such as February 30, which `Date` may take for one in March.
    return dayOf(moment) === day ? `${key}:${moment.toISOString()}` : term;
  });
}
