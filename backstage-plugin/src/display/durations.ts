/** The durations that the menus offer, as options of a `Select`. */
export const DURATIONS = [
  { id: '1h', label: '1 hour' },
  { id: '4h', label: '4 hours' },
  { id: '1d', label: '1 day' },
  { id: '3d', label: '3 days' },
  { id: '1w', label: '1 week' },
];
