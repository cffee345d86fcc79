import type { SortKey } from '@slipway/core/browser';

export type ColumnId = Exclude<SortKey, 'repo'> | 'urls' | 'commit' | 'cluster';

export interface Column {
  id: ColumnId;
  label: string;
  /** The title's column has none: it takes what the others leave. */
  pixels?: number;
}

const COLUMNS: Column[] = [
  { id: 'name', label: 'Environment' },
  { id: 'status', label: 'Status', pixels: 120 },
  { id: 'urls', label: 'URLs', pixels: 104 },
  { id: 'commit', label: 'Commit', pixels: 116 },
  { id: 'owner', label: 'Owner', pixels: 92 },
  { id: 'cluster', label: 'Cluster', pixels: 80 },
  { id: 'createdAt', label: 'Age', pixels: 76 },
  { id: 'expiresAt', label: 'Time left', pixels: 100 },
  { id: 'cpu', label: 'CPU', pixels: 68 },
  { id: 'memory', label: 'Memory', pixels: 92 },
];
const LEAST_NEEDED_FIRST: ColumnId[] = ['cpu', 'memory', 'createdAt', 'commit', 'owner', 'cluster'];
const CHECKBOX_PIXELS = 40;
const TITLE_PIXELS = 300;

/**
 * The columns that leave the titles room in a table of that width, or else the titles alone. Columns are left out
 * here, not hidden by CSS, as the arrow keys would stop at a hidden cell.
 */
export function columnsFor(width: number, hasClusters: boolean, sortedBy?: SortKey): Column[] {
  const fits = (chosen: Column[]): boolean =>
    chosen.reduce((sum, { pixels = TITLE_PIXELS }) => sum + pixels, CHECKBOX_PIXELS) <= width;
  let columns = COLUMNS.filter(({ id }) => hasClusters || id !== 'cluster');
  for (const dropped of LEAST_NEEDED_FIRST) {
    if (!fits(columns) && dropped !== sortedBy) columns = columns.filter(({ id }) => id !== dropped);
  }
  return fits(columns) ? columns : columns.slice(0, 1);
}
