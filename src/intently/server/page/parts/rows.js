// Justified rows, from shapes alone, so that nothing moves when pictures arrive.

/** A box for each shape (width over height), and the height of them all. More shapes change only the last row. */
export function justified(shapes, { width, height, gap, below }) {
  const boxes = [];
  let top = 0;
  for (let start = 0; start < shapes.length; ) {
    const fitting = (count, sum) => (width - gap * (count - 1)) / sum;
    let [count, sum] = [1, shapes[start]];
    while (start + count < shapes.length && fitting(count, sum) > height) {
      const next = sum + shapes[start + count];
      if (height / fitting(count + 1, next) > fitting(count, sum) / height) break;
      [count, sum] = [count + 1, next];
    }
    const isShort = start + count === shapes.length && fitting(count, sum) > 1.25 * height;
    const rowHeight = isShort ? height : fitting(count, sum);
    let left = 0;
    for (const shape of shapes.slice(start, start + count)) {
      const x = Math.round(left);
      boxes.push({ x, y: top, width: Math.round(left + shape * rowHeight) - x, height: Math.round(rowHeight) });
      left += shape * rowHeight + gap;
    }
    top += Math.round(rowHeight) + below + gap;
    start += count;
  }
  return { boxes, height: top };
}
