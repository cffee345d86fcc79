/** The HTTP status that means the same as each gRPC code. */
const HTTP_OF_GRPC = [200, 499, 500, 400, 504, 404, 409, 403, 429, 400, 409, 400, 501, 500, 503, 500, 401];

const GRPC_OF_HTTP: Record<number, number> = {
  400: 3,
  401: 16,
  403: 7,
  404: 5,
  408: 4,
  409: 10,
  413: 8,
  429: 8,
  499: 1,
  500: 13,
  501: 12,
  502: 14,
  503: 14,
  504: 4,
};

/** No client sees it: it tells elements that theirs has left. */
export const CANCELLED = 499;

export function httpStatusOf(grpcCode: number): number {
  return HTTP_OF_GRPC[grpcCode] ?? 500;
}

export function grpcCodeOf(httpStatus: number): number {
  return GRPC_OF_HTTP[httpStatus] ?? 2;
}

/** Ends a call with a status that says whose fault it was. */
export class StatusError extends Error {
  readonly status: number;

  constructor(status: number, message: string) {
    super(message);
    this.status = status;
  }
}
