import './controls.css';

export { Button, IconButton } from './Button';
export { confirm, ConfirmDialog } from './confirm';
export { Dialog, Modal } from './Dialog';
export { Badge, EmptyState, Meter, Notice, type Tone } from './display';
export { Checkbox, Disclosure, Select, TextInput } from './inputs';
export { Tabs } from './Tabs';
export { attempt, messageOf, toast, Toasts } from './toasts';
