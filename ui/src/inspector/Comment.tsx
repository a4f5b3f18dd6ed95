import { Setting } from '../forms/Setting';
import type { Path } from '../forms/settings';

export function Comment({ of }: { of: Path }) {
  return (
    <Setting path={[...of, 'comment']} label="Comment" kind={{ type: 'multiline' }} hint="Why it is here" required />
  );
}
