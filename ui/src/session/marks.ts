import { useEffect } from 'react';
import { useMarks, useSession } from './context';

export type Mark = 'path' | 'added' | 'changed';

export const useMark = (table: string, id: string) => useMarks(({ marks }) => marks.get(`${table}/${id}`));

/** Shows these for as long as the component is mounted. */
export function useMarking(marks: [string, Mark][]) {
  const session = useSession();
  const key = JSON.stringify(marks);
  useEffect(() => {
    session.marks.setState({ marks: new Map(JSON.parse(key) as [string, Mark][]) });
    return () => session.marks.setState({ marks: new Map() });
  }, [session, key]);
}
