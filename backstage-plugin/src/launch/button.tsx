import { Button } from '@backstage/ui';
import { RiRocket2Line } from '@remixicon/react';
import type { LaunchRequest } from '@slipway/core/browser';
import { type ReactElement, useState } from 'react';
import { LaunchDialog } from './dialog.tsx';

interface Props {
  /** What the form opens with. */
  request?: Partial<LaunchRequest>;
  variant?: 'secondary';
  children?: string;
}

export function LaunchButton({ request = {}, variant, children = 'Launch' }: Props): ReactElement {
  const [isOpen, setOpen] = useState(false);
  return (
    <>
      <Button variant={variant} iconStart={<RiRocket2Line aria-hidden />} onPress={() => setOpen(true)}>
        {children}
      </Button>
      {isOpen && <LaunchDialog request={request} onClose={() => setOpen(false)} />}
    </>
  );
}
