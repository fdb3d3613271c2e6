// Which nodes are unfolded and which is selected, by mouse and by keyboard.

// Nodes with the most rows are unfolded first: at the start, the first of these numbers that can be read.
const FIRST_NODES = [60, 40, 28, 20, 16, 13, 10, 8];
const NODES_WHILE_SLIDING = 120;
const MORE_NODES = 200; // The most that one press of a button adds.
const BRANCHES_AT_ONCE = 30;
const REST = { thickness: 1.25, colour: "#8a919c" };

class TreeView {
  viewport = new Viewport();
  direction = null; // Until the reader picks one, it is whichever fits better.

  constructor(report, onSelect) {
    Object.assign(this, { report, onSelect, nodes: report.nodes, selected: report.nodes[0] });
    byId("nodes").onclick = ({ target }) => {
      const box = this.boxes.find(({ element }) => element.contains(target));
      if (!box) return;
      if (box.kind === "rest" || target.matches(".toggle")) this.toggle(box);
      else this.select(box.node, true);
    };
    byId("nodes").onkeydown = (event) => this.press(event);
    byId("unfold").onclick = () => this.change(() => this.unfold(Math.min(this.boxes.length, MORE_NODES)));
    byId("fold").onclick = () => this.change(() => {
      const deepest = this.boxes.reduce((depth, box) => Math.max(depth, box.depth), 0);
      for (const box of this.boxes) if (box.depth === deepest - 1) this.open.delete(box.node);
    });
    byId("turn").onclick = () => this.change(() => (this.direction = this.isDown ? "right" : "down"));
  }

  isSplit(node) {
    return this.step < node.leafFrom;
  }

  // Shows the tree at a step of its pruning sequence. While the slider moves, its shape matters most.
  show(step, isSliding) {
    this.step = step;
    this.nLeaves = new Array(this.nodes.length).fill(0);
    for (let index = this.nodes.length - 1; index >= 0; index--) {
      const node = this.nodes[index];
      if (!this.isSplit(node)) this.nLeaves[index] = 1;
      if (node.parent) this.nLeaves[node.parent.index] += this.nLeaves[index];
    }
    for (const room of isSliding ? [NODES_WHILE_SLIDING] : FIRST_NODES) {
      this.open = new Map(); // For each unfolded node, how many branches it shows.
      this.change(() => this.unfold(room), isSliding);
      if (this.viewport.fittingZoom >= ZOOMS.readable) break;
    }
  }

  change(action, isSliding = false) {
    action();
    this.draw(isSliding ? this.isDown : this.direction !== "right");
    const downwards = this.viewport.fittingZoom;
    if (!isSliding && !this.direction && downwards < 0.85) {
      this.draw(false);
      if (this.viewport.fittingZoom < downwards) this.draw(true);
    }
    this.viewport.fit(isSliding ? ZOOMS.outline : ZOOMS.readable);
    this.viewport.bring(this.boxOf(this.selected).card);
  }

  unfold(room) {
    const waiting = this.visibleBoxes().filter((box) => box.kind === "folded").map((box) => box.node);
    const urgency = (node) => Math.log(node.weight) - node.depth / 2; // A broad tree fits better than a deep one.
    while (waiting.length && room > 0) {
      const node = waiting.sort((a, b) => urgency(a) - urgency(b) || b.index - a.index).pop();
      this.open.set(node, BRANCHES_AT_ONCE);
      const children = this.shownChildren(node);
      room -= children.length;
      for (const child of children) if (this.isSplit(child) && !this.open.has(child)) waiting.push(child);
    }
  }

  shownChildren(node) {
    const limit = this.open.get(node);
    if (node.children.length <= limit + 1) return node.children;
    const kept = new Set([...node.children].sort((a, b) => b.weight - a.weight).slice(0, limit));
    for (let above = this.selected; above; above = above.parent) kept.add(above);
    return node.children.filter((child) => kept.has(child));
  }

  // In reading order.
  visibleBoxes() {
    const boxes = [], waiting = [{ node: this.nodes[0], depth: 0 }];
    while (waiting.length) {
      const box = waiting.pop(), { node } = box, below = { parent: box, depth: box.depth + 1 };
      boxes.push(box);
      box.kind ??= !this.isSplit(node) ? "leaf" : this.open.has(node) ? "split" : "folded";
      box.nLeaves = this.nLeaves[node.index];
      box.children = box.kind === "split" ? this.shownChildren(node).map((node) => ({ node, ...below })) : [];
      const nHidden = box.kind === "split" && node.children.length - box.children.length;
      if (nHidden) box.children.push({ node: REST, kind: "rest", nHidden, ...below });
      waiting.push(...[...box.children].reverse());
    }
    return boxes;
  }

  boxOf(node) {
    return this.boxes.find((box) => box.node === node);
  }

  draw(isDown) {
    Object.assign(this, { isDown, boxes: this.visibleBoxes() });
    this.viewport.resize(...drawBoxes(this.boxes, this.report, this.isDown));
    byId("unfold").ariaDisabled = !this.boxes.some((box) => box.kind === "folded");
    byId("fold").ariaDisabled = this.boxes.length === 1;
    const shown = new Set(this.boxes.map((box) => box.node));
    while (!shown.has(this.selected)) this.selected = this.selected.parent;
    this.select(this.selected);
  }

  select(node, takesFocus = false) {
    this.selected = node;
    const chosen = this.boxOf(node), path = new Set();
    for (let box = chosen; box; box = box.parent) path.add(box);
    for (const box of this.boxes) {
      Object.assign(box.element, { ariaSelected: box === chosen, tabIndex: box === chosen ? 0 : -1 });
      box.branch?.classList.toggle("on-path", path.has(box));
    }
    if (takesFocus) chosen.element.focus();
    this.onSelect(node, this.isSplit(node));
  }

  toggle(box) {
    const { node, card } = box.kind === "rest" ? box.parent : box, place = card.getBoundingClientRect();
    if (box.kind === "split") this.open.delete(node);
    else this.open.set(node, (this.open.get(node) ?? 0) + BRANCHES_AT_ONCE);
    this.selected = node;
    this.draw(this.isDown);
    this.viewport.bring(this.boxOf(node).card, place);
    this.boxOf(node).element.focus({ preventScroll: true });
  }

  reveal(node) {
    for (let above = node.parent; above; above = above.parent) {
      if (!this.open.has(above)) this.open.set(above, BRANCHES_AT_ONCE);
    }
    this.change(() => (this.selected = node));
    byId("explorer").scrollIntoView();
    this.boxOf(node).element.focus({ preventScroll: true });
  }

  // The keys of any tree widget, and + and − to zoom.
  press(event) {
    const at = this.boxes.findIndex(({ element }) => element === event.target), box = this.boxes[at];
    const go = (to) => (to?.kind === "rest" ? to.element.focus() : to && this.select(to.node, true));
    const toggle = () => box.kind !== "leaf" && this.toggle(box);
    const action = {
      ArrowDown: () => go(this.boxes[at + 1]),
      ArrowUp: () => go(this.boxes[at - 1]),
      ArrowRight: () => (box.kind === "split" ? go(box.children[0]) : toggle()),
      ArrowLeft: () => (box.kind === "split" ? toggle() : go(box.parent)),
      Home: () => go(this.boxes[0]),
      End: () => go(this.boxes.at(-1)),
      Enter: toggle,
      " ": toggle,
      "+": () => this.viewport.zoomBy(1.25),
      "=": () => this.viewport.zoomBy(1.25),
      "-": () => this.viewport.zoomBy(0.8),
    }[event.key];
    if (!box || !action || event.ctrlKey || event.metaKey || event.altKey) return;
    event.preventDefault();
    action();
  }
}
