import { useApi } from '@backstage/core-plugin-api';
import type { PortalEnvironment } from '@slipway/core/browser';
import { useEffect, useState } from 'react';
import { slipwayApiRef } from '../api/client.ts';
import { useIsVisible } from '../api/visibility.ts';

export type Ticks = [ticked: PortalEnvironment[], setTicked: (ticked: PortalEnvironment[]) => void];

/** The ticked environments. One that is deleted loses its tick, which would otherwise pass to its successor. */
export function useTicks(): Ticks {
  const { changes } = useApi(slipwayApiRef);
  const [ticked, setTicked] = useState<PortalEnvironment[]>([]);
  const isListening = useIsVisible() && ticked.length > 0;

  useEffect(() => {
    if (!isListening) return undefined;
    return changes.subscribe((event) => {
      if (event.type !== 'change' || !event.deleted) return;
      setTicked((all) => all.filter(({ cluster, name }) => cluster !== event.cluster || name !== event.name));
    });
  }, [changes, isListening]);

  return [ticked, setTicked];
}
