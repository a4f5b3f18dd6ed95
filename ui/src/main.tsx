import './design/base.css';
import { createRoot } from 'react-dom/client';
import { Toasts } from './controls';

const root = document.getElementById('root');
if (root) createRoot(root).render(<Toasts />);
