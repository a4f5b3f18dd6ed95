/** How the palette shelves the types. Half of them are transforms, which are told apart by their names. */

import type { Category, TypeSpec } from '../../generated';

export const SECTIONS = [
  'Connectors',
  'Sources',
  'Fetch and run',
  'Attributes',
  'Records',
  'JSON and XML',
  'Text and content',
  'Split and merge',
  'Route',
  'Flow control',
  'Sinks',
  'Organise',
] as const;

export type Section = (typeof SECTIONS)[number];

/** Enough for a first flow, in the order in which it would use them. */
export const COMMON = [
  'ListFile',
  'FetchFile',
  'UpdateAttribute',
  'RouteOnAttribute',
  'ConvertRecord',
  'QueryRecord',
  'MergeContent',
  'PutFile',
];

const BY_CATEGORY: Record<Category, Section | undefined> = {
  source: 'Sources',
  transform: 'Text and content',
  route: 'Route',
  sink: 'Sinks',
  structure: 'Organise',
  service: undefined,
};

const FLOW_CONTROL = /^(Wait|Notify|ControlRate|Retry|Monitor|Distribute)/;

const TRANSFORMS: [RegExp, Section][] = [
  [/^(Fetch|Invoke|Execute|Handle)/, 'Fetch and run'],
  [/^(Split|Merge|Partition|Unpack)/, 'Split and merge'],
  [/Attribute|Counter|^Log/, 'Attributes'],
  [/Record|Enrichment/, 'Records'],
  [/JSON|Json|XPath|XML/, 'JSON and XML'],
];

/** A service has none: it is made from the field that needs it. */
export function sectionOf({ name, category }: Pick<TypeSpec, 'name' | 'category'>): Section | undefined {
  if (FLOW_CONTROL.test(name)) return 'Flow control';
  const topic = category === 'transform' ? TRANSFORMS.find(([pattern]) => pattern.test(name)) : undefined;
  return topic?.[1] ?? BY_CATEGORY[category];
}

/** What people search for that NiFi's names do not say. */
const KEYWORDS: [RegExp, string][] = [
  [/Record/, 'csv json avro parquet xml rows table'],
  [/SQL|Database/, 'sql database postgresql mysql mariadb sqlite'],
  [/HTTP|Http/, 'rest api url webhook request'],
  [/^(List|Get|Fetch|Tail)File$/, 'read watch folder directory'],
  [/^Put/, 'write save upload'],
  [/S3/, 'aws minio bucket'],
  [/^(Route|QueryRecord)/, 'filter switch condition'],
  [/Script/, 'javascript function code'],
  [/^Execute(Process|Stream)/, 'shell command'],
  [/^Generate/, 'inject timer test'],
  [/^Log/, 'debug print'],
  [/^(Compress|Unpack|MergeContent)/, 'zip gzip tar archive'],
  [/Text$/, 'regex'],
  [/^ControlRate$/, 'throttle delay limit'],
  [/^SinkGroup$/, 'failover load balancing'],
];

export const keywordsOf = (name: string) =>
  KEYWORDS.flatMap(([pattern, words]) => (pattern.test(name) ? words : [])).join(' ');
