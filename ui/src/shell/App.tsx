import './shell.css';
import type { ReactNode } from 'react';
import { Canvas } from '../canvas/Canvas';
import { ShortcutSheet } from '../menus/ShortcutSheet';
import { useConnectors } from '../connectors/library';
import { Wizard } from '../connectors/Wizard';
import { Chooser, ConfirmDialog, Locked, Toasts } from '../controls';
import { ConflictDialog } from '../forms/ConflictDialog';
import { Inspector } from '../inspector/Inspector';
import { Palette } from '../palette/Palette';
import { BottomPanel } from '../panels/BottomPanel';
import { ConnectDialog } from '../server/ConnectDialog';
import { DeployDialog } from '../server/DeployDialog';
import { Gate } from '../server/SignInScreen';
import { PathDialog } from '../server/PathDialog';
import { NewFlowDialog } from '../start/NewFlowDialog';
import { StartScreen } from '../start/StartScreen';
import { useFlowState } from '../session/flow';
import { usePreferences } from '../state/preferences';
import { isReadOnly, useSeat } from '../state/signIn';
import { Banners } from './Banners';
import { Boundary } from './Boundary';
import { ConsentDialog } from './ConsentDialog';
import { closeDialog, useDialog } from '../state/dialogs';
import { Splitter } from './Splitter';
import { StatusBar } from './StatusBar';
import { TopBar } from './TopBar';

const DOCKS = {
  palette: { label: 'Palette', open: 'paletteOpen', size: 'paletteWidth', extent: 'width' },
  inspector: { label: 'Inspector', open: 'inspectorOpen', size: 'inspectorWidth', extent: 'width' },
  panel: { label: 'Panel', open: 'panelOpen', size: 'panelHeight', extent: 'height' },
} as const;

/** A panel at an edge of the window, which can be resized and hidden. */
function Dock({ name, children }: { name: keyof typeof DOCKS; children: ReactNode }) {
  const { label, open, size, extent } = DOCKS[name];
  const pixels = usePreferences((preferences) => preferences[open] && preferences[size]);
  if (pixels === false) return null;
  return (
    <section className={`dock shell-${name}`} aria-label={label} style={{ [extent]: pixels }}>
      <Boundary>{children}</Boundary>
      <Splitter of={size} />
    </section>
  );
}

function Workspace() {
  return (
    <div className="shell" data-locked={isReadOnly()}>
      <TopBar />
      <Banners />
      {!isReadOnly() && (
        <Dock name="palette">
          <Palette />
        </Dock>
      )}
      <main className="shell-canvas">
        <Boundary>
          <Canvas />
        </Boundary>
      </main>
      <Dock name="inspector">
        <Inspector />
      </Dock>
      <Dock name="panel">
        <BottomPanel />
      </Dock>
      <StatusBar />
    </div>
  );
}

function Dialogs() {
  const { open } = useDialog();
  const wizard = useConnectors((state) => state.wizard);
  return (
    <>
      {open === 'new-flow' && <NewFlowDialog onClose={closeDialog} />}
      {open === 'shortcuts' && <ShortcutSheet onClose={closeDialog} />}
      {open === 'connect-to-watch' && <ConnectDialog purpose="watch" />}
      {open === 'connect-to-deploy' && <ConnectDialog purpose="deploy" />}
      {open === 'deploy' && <DeployDialog />}
      {wizard !== undefined && <Wizard group={wizard} />}
      <PathDialog />
      <ConsentDialog />
      <ConflictDialog />
      <ConfirmDialog />
      <Chooser />
      <Toasts />
    </>
  );
}

export function App() {
  const path = useFlowState(({ view }) => view && view.path);
  const refusal = useSeat((state) => state.refusal);
  // Closing the window may still ask about this computer's own flow.
  if (refusal)
    return (
      <>
        <Gate refusal={refusal} />
        <ConfirmDialog />
      </>
    );
  return (
    <>
      {path === null && <StartScreen />}
      {path && (
        <Locked value={isReadOnly()}>
          <Workspace key={path} />
        </Locked>
      )}
      <Dialogs />
    </>
  );
}
