/** The clipboard holds flow-file text, so it works between windows and with a text editor. */

import { api } from '../../api/client';
import { toast } from '../../controls';
import { clipboard } from '../../host';
import { currentScene, selectedNodes } from '../currentScene';
import { freeSpot } from '../../scene/lookup';
import { CARD } from '../../scene/scene';
import { cursor } from '../view/camera';
import { draw, selectNew, toPosition } from './draw';

export async function copy() {
  const nodes = selectedNodes().map(({ id }) => id);
  const { text } = await api.postFlowCopy({ nodes });
  await clipboard.write(text);
}

export async function paste() {
  const { group, nodes } = currentScene();
  const at = toPosition(freeSpot({ ...cursor(), ...CARD }, nodes.values()));
  const text = await clipboard.read();
  if (text.trim()) selectNew((await draw('Paste', { op: 'paste', text, group, at }))?.nodes);
  else toast('The clipboard holds no text. Copy some components first.');
}
