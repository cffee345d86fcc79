import { Button, Dialog, DialogBody, DialogFooter, DialogHeader } from '@backstage/ui';
import type { ReactElement, ReactNode } from 'react';

interface Props {
  title: string;
  verb: string;
  isPending?: boolean;
  onConfirm: () => void;
  onClose: () => void;
  children: ReactNode;
}

/** Cancel has the focus, so that a second Enter destroys nothing. Once the action has begun, it can't be cancelled. */
export function Confirm({ title, verb, isPending, onConfirm, onClose, children }: Props): ReactElement {
  return (
    <Dialog isOpen onOpenChange={() => isPending || onClose()} width={480} className="slipway">
      <DialogHeader data-closable={!isPending}>{title}</DialogHeader>
      <DialogBody>
        <div className="slipway-stack">{children}</div>
      </DialogBody>
      <DialogFooter>
        {!isPending && (
          <Button variant="secondary" autoFocus onPress={onClose}>
            Cancel
          </Button>
        )}
        <Button destructive isPending={isPending} onPress={onConfirm}>
          {verb}
        </Button>
      </DialogFooter>
    </Dialog>
  );
}
