import { ButtonIcon, VisuallyHidden } from '@backstage/ui';
import { RiCheckLine, RiFileCopyLine } from '@remixicon/react';
import { type ReactElement, useRef, useState } from 'react';
import { OutsideLink } from './links.tsx';

export function Copyable({ what, text, href }: { what: string; text: string; href?: string }): ReactElement {
  const code = useRef<HTMLElement>(null);
  const [outcome, setOutcome] = useState<'copied' | 'selected'>();

  async function copy(): Promise<void> {
    try {
      await navigator.clipboard.writeText(text);
      setOutcome('copied');
    } catch {
      // A portal on plain HTTP has no clipboard.
      if (code.current) getSelection()?.selectAllChildren(code.current);
      setOutcome('selected');
    }
  }

  return (
    <div className="slipway-copyable">
      <code ref={code}>
        <OutsideLink href={href}>{text}</OutsideLink>
      </code>
      <span role="status" className="slipway-quiet">
        {outcome === 'copied' && <VisuallyHidden>Copied</VisuallyHidden>}
        {outcome === 'selected' && 'Press Ctrl+C'}
      </span>
      <ButtonIcon
        variant="tertiary"
        aria-label={`Copy ${what}`}
        icon={outcome === 'copied' ? <RiCheckLine aria-hidden /> : <RiFileCopyLine aria-hidden />}
        onPress={() => void copy()}
        onBlur={() => setOutcome(undefined)}
      />
    </div>
  );
}
