import { create } from 'zustand';
import type { Catalog } from '../generated';

/** The types that the program behind the page has. */
export const useCatalog = create<Catalog>(() => ({ types: {} }));
