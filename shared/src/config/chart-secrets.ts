/** What one of Helm's random functions returns. */
export type RandomResult = string | number | { Cert: string; Key: string };

export interface RandomValue {
  /** The file that was being rendered, the call's label, its function, and its number among calls alike. */
  call: string;
  /** The function and its arguments. A certificate or a hash is kept only while these stay the same. */
  recipe: string;
  value: RandomResult;
  /** Where it stands in the objects, such as `Secret/db/data/url#app`: the last part is the word before it. */
  places: string[];
}

/** What a chart's release keeps for the environment's life. */
export interface ChartSecrets {
  values: RandomValue[];
  /** Texts to replace in the chart's output, for values that Slipway 0.1 kept and no function can be given. */
  replacements: [string, string][];
}
