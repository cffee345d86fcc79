import { type RefObject, useLayoutEffect, useState } from 'react';

/** An element's width in pixels. It is infinite until it has been measured. */
export function useWidth(element: RefObject<HTMLElement>): number {
  const [width, setWidth] = useState(Infinity);
  useLayoutEffect(() => {
    // The observer's first report would come after a frame had been painted without it.
    setWidth(element.current?.clientWidth ?? Infinity);
    const observer = new ResizeObserver(([entry]) => setWidth(Math.floor(entry?.contentRect.width ?? Infinity)));
    if (element.current) observer.observe(element.current);
    return () => observer.disconnect();
  }, [element]);
  return width;
}
