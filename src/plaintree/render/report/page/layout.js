// Places the boxes that are unfolded just now. A parent comes before its children.
// Each box has a `breadth` and `children`, and is given `across`: its centre, from 0.

function placeBoxes(boxes, gap) {
  for (const box of [...boxes].reverse()) {
    // How far the subtree reaches to each side, at each depth.
    const left = [], right = [];
    for (const child of box.children) {
      const shared = Math.min(right.length, child.left.length);
      child.across = shared ? -Infinity : 0;
      for (let depth = 0; depth < shared; depth++) {
        child.across = Math.max(child.across, right[depth] - child.left[depth] + gap);
      }
      child.right.forEach((reach, depth) => {
        left[depth] ??= child.left[depth] + child.across;
        right[depth] = reach + child.across;
      });
      child.left = child.right = null;
    }
    const middle = (box.children.at(-1)?.across ?? 0) / 2;
    for (const child of box.children) child.across -= middle;
    box.left = [-box.breadth / 2, ...left.map((reach) => reach - middle)];
    box.right = [box.breadth / 2, ...right.map((reach) => reach - middle)];
  }
  const [root] = boxes;
  root.across = -Math.min(...root.left);
  for (const box of boxes) for (const child of box.children) child.across += box.across;
  return root.across + Math.max(...root.right);
}
