import { SlipwayError } from '../../model/errors.ts';

/** A registry could not be reached, or refused a request. */
export class RegistryError extends SlipwayError {
  override name = 'RegistryError';
  /** Absent if there was no reply. */
  readonly status?: number;

  constructor(message: string, status?: number) {
    super(message);
    this.status = status;
  }
}

export function isDenied(error: unknown): boolean {
  return error instanceof RegistryError && (error.status === 401 || error.status === 403);
}
