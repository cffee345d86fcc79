import { expect, test } from '@jest/globals';
import { EndMarker } from './unread-input.ts';

test('the marker is taken out wherever the stream is cut, and what only begins like it stays', () => {
  const stream = Buffer.from('a\x01b\x01en!\x01\x01endz');
  for (let first = 1; first < stream.length; first++) {
    for (let second = first + 1; second < stream.length; second++) {
      const marker = new EndMarker('\x01end');
      const pieces = [stream.subarray(0, first), stream.subarray(first, second), stream.subarray(second)];
      const kept = Buffer.concat(pieces.map((piece) => marker.strip(piece)));
      expect([kept.toString(), marker.isSeen]).toEqual(['a\x01b\x01en!\x01z', true]);
    }
  }
});
