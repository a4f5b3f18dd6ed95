import './design/base.css';
// Before any feature, so that a feature's styles win over those of the shared controls.
import { attempt } from './controls';
import { createRoot } from 'react-dom/client';
import { installCommands } from './menus/menus';
import { applyTheme } from './design/theme';
import { App } from './shell/App';
import { boot } from './shell/boot';

applyTheme('system');
installCommands();
attempt(boot());

const root = document.getElementById('root');
if (root) createRoot(root).render(<App />);
