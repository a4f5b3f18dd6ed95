import { useEffect } from 'react';
import { create } from 'zustand';

export type Mark = 'path' | 'added' | 'changed';

/** What a panel points out on the canvas, by `table/id`. */
const useMarks = create<{ marks: ReadonlyMap<string, Mark> }>(() => ({ marks: new Map() }));

export const useMark = (table: string, id: string) => useMarks(({ marks }) => marks.get(`${table}/${id}`));

/** Shows these for as long as the component is mounted. */
export function useMarking(marks: [string, Mark][]) {
  const key = JSON.stringify(marks);
  useEffect(() => {
    useMarks.setState({ marks: new Map(JSON.parse(key) as [string, Mark][]) });
    return () => useMarks.setState({ marks: new Map() });
  }, [key]);
}
