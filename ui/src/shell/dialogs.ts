import { create } from 'zustand';

type DialogName = 'new-flow' | 'shortcuts';

export const useDialog = create<{ open?: DialogName }>(() => ({}));

export const openDialog = (open: DialogName) => useDialog.setState({ open });
export const closeDialog = () => useDialog.setState({ open: undefined });
