import { HOLD } from '../../../shared/src/model/shared-gate.ts';
import type { Call } from '../call.ts';
import type { Preview } from './preview.ts';

/**
 * Holds requests until their preview can answer. A held request's body is not read, so it waits in the connection and
 * at its sender, whatever its size.
 */
export class WaitingRoom {
  readonly #held = new Map<Preview, number>();
  #total = 0;

  /** Resolves with the first answer of `look`, which is asked after every change of the preview. */
  hold<T>(preview: Preview, call: Call, look: () => T | undefined): Promise<T | 'full' | 'late' | 'left'> {
    if (this.#total >= HOLD.inAll || this.#held.get(preview) === HOLD.perPreview) return Promise.resolve('full');
    this.#count(preview, 1);
    return new Promise((resolve) => {
      const release = (outcome: T | 'late' | 'left'): void => {
        clearTimeout(timer);
        preview.off('change', lookAgain);
        call.onCancel = undefined;
        this.#count(preview, -1);
        resolve(outcome);
      };
      const lookAgain = (): void => {
        const found = call.isCancelled ? 'left' : look();
        if (found !== undefined) release(found);
      };
      const timer = setTimeout(release, HOLD.seconds * 1000, 'late');
      preview.on('change', lookAgain);
      call.onCancel = lookAgain;
    });
  }

  #count(preview: Preview, change: number): void {
    const held = (this.#held.get(preview) ?? 0) + change;
    if (held) this.#held.set(preview, held);
    else this.#held.delete(preview);
    this.#total += change;
  }
}
