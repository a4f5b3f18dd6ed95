/** What can be put on the canvas, as the palette and quick-add offer it. */

import { useConnectors } from '../../connectors/library';
import type { IconKind } from '../../controls';
import type { Catalog } from '../../generated';
import { shapeOf, type SceneNode } from '../../scene/scene';
import { keywordsOf, sectionOf, SECTIONS, type Section } from './sections';

export interface Part {
  /** The type's name, or `Group` or `Note`. */
  title: string;
  detail: string;
  kind: IconKind;
  section: Section;
  keywords?: string;
  shape: SceneNode['shape'];
  hasInput: boolean;
  hasOutput: boolean;
  /** A Connector's file. */
  text?: string;
}

const UNTYPED = { section: 'Organise', hasInput: false, hasOutput: false } as const;
const GROUP: Part = {
  ...UNTYPED,
  title: 'Group',
  kind: 'group',
  shape: 'group',
  detail: 'Holds part of the flow in one box, with ports.',
};
export const NOTE_PART: Part = {
  ...UNTYPED,
  title: 'Note',
  kind: 'note',
  shape: 'note',
  detail: 'A few words for whoever reads the flow.',
};

/** Ports are offered only inside a group. */
export function partsOf(catalog: Catalog, inGroup: boolean, files = useConnectors.getState().files): Part[] {
  const types = Object.values(catalog.types).sort((a, b) => a.name.localeCompare(b.name));
  const typed = SECTIONS.flatMap((section) =>
    types
      .filter((spec) => sectionOf(spec) === section)
      .map(({ name, summary, category: kind, shape }): Part => ({
        title: name,
        detail: summary.replaceAll('`', ''),
        kind,
        section,
        keywords: keywordsOf(name),
        shape: shapeOf(name, catalog),
        hasInput: shape !== 'source' && name !== 'InputPort',
        hasOutput: name !== 'OutputPort',
      })),
  );
  const connectors = files.map(({ name, description, text }): Part => ({
    ...GROUP,
    section: 'Connectors',
    title: name,
    detail: description,
    text,
  }));
  return [...typed.filter((part) => inGroup || part.shape !== 'port'), ...connectors, GROUP, NOTE_PART];
}

/** `PutFile` gives `put-file` and "Put file", then `put-file-2` and "Put file 2". */
export function freshName(type: string, isTaken: (id: string) => boolean) {
  const words = type.split(/(?<=[a-z\d])(?=[A-Z])|(?<=[A-Z])(?=[A-Z][a-z])/);
  for (let count = 1; ; count++) {
    const numbered = count > 1 ? [...words, String(count)] : words;
    const id = numbered.join('-').toLowerCase();
    const name = numbered.map((word, index) => (index > 0 && /[a-z]/.test(word) ? word.toLowerCase() : word)).join(' ');
    if (!isTaken(id)) return { id, name };
  }
}
