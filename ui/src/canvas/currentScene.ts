/** The scene of the group that is shown. It is built once for each view of the flow. */

import type { FlowView } from '../generated';
import { flowView, useFlowState } from '../session/flow';
import { selection } from '../session/selection';
import { placeMissing, type Positions } from '../scene/layout';
import { buildScene, withBoxes, type Scene } from '../scene/scene';

let built: { view: FlowView; scene: Scene } | undefined;

/** Where unplaced nodes were put, so that they stay there while the flow is edited around them. */
let guessed: Positions = new Map();

export function currentScene(): Scene {
  const view = flowView();
  const { catalog, group } = useFlowState.getState();
  if (built?.view === view && built.scene.group === group) return built.scene;
  if (built?.view.path !== view.path || built.scene.group !== group) guessed = new Map();

  const bare = buildScene(view, catalog, group);
  guessed = new Map([...guessed].filter(([id]) => bare.nodes.get(id)?.placed === false));
  const missing = [...bare.nodes.values()].filter(({ id, placed }) => !placed && !guessed.has(id));
  if (missing.length > 0) guessed = new Map([...guessed, ...placeMissing(withBoxes(bare, guessed), missing)]);
  built = { view, scene: withBoxes(bare, guessed) };
  return built.scene;
}

export const useScene = () => useFlowState(currentScene);

export function selectedNodes() {
  const { nodes } = currentScene();
  return selection().flatMap(({ table, id }) => (nodes.get(id)?.item.table === table ? (nodes.get(id) ?? []) : []));
}

export function selectedWires() {
  const { wires } = currentScene();
  return selection().flatMap(({ table, id }) => (table === 'connections' ? (wires.get(id) ?? []) : []));
}

export const onlyNode = () => (selection().length === 1 ? selectedNodes()[0] : undefined);
export const onlyWire = () => (selection().length === 1 ? selectedWires()[0] : undefined);
