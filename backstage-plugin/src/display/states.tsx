import { Skeleton, Text } from '@backstage/ui';
import type { ReactElement, ReactNode } from 'react';

export function Loading({ what, rows = 5 }: { what: string; rows?: number }): ReactElement {
  return (
    <div className="slipway-stack" role="status" aria-label={`Loading ${what}`}>
      {Array.from({ length: rows }, (_, row) => (
        <Skeleton key={row} width="100%" height={44} />
      ))}
    </div>
  );
}

export function Empty(props: { title: string; children: ReactNode; action?: ReactNode }): ReactElement {
  return (
    <div className="slipway-empty">
      <Text as="p" variant="body-large" weight="bold">
        {props.title}
      </Text>
      <Text as="p" color="secondary">
        {props.children}
      </Text>
      {props.action}
    </div>
  );
}
