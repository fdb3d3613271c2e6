// The table of rules: those of the tree that the slider has picked, sorted by any column.

const FIRST_RULES = 25, MORE_RULES = 200, PRINTED_RULES = 500;
const ALPHABET = new Intl.Collator("en", { numeric: true });

class RuleTable {
  key = "weight";
  isAscending = false;
  limit = FIRST_RULES;
  heads = [...document.querySelectorAll("#rule-table th")];

  constructor(report, tree) {
    Object.assign(this, { report, tree });
    for (const head of this.heads) {
      head.onclick = () => {
        this.isAscending = head.dataset.key === this.key ? !this.isAscending : "ascends" in head.dataset;
        this.key = head.dataset.key;
        this.draw();
      };
    }
    addEventListener("beforeprint", () => this.draw(Math.max(this.limit, PRINTED_RULES)));
    addEventListener("afterprint", () => this.draw());
    byId("more-rules").onclick = () => {
      this.limit += MORE_RULES;
      this.draw();
    };
  }

  show() {
    const { tree } = this;
    this.leaves = tree.nodes.filter((node) => !tree.isSplit(node) && (!node.parent || tree.isSplit(node.parent)));
    this.limit = FIRST_RULES;
    this.draw();
  }

  draw(limit = this.limit) {
    const { key, leaves } = this, sign = this.isAscending ? 1 : -1;
    const ranks = new Map(leaves.map((node) => [node, this.rank(node)]));
    const compare = key === "decision" && !this.report.isRegression ? ALPHABET.compare : (a, b) => a - b;
    leaves.sort((a, b) => sign * compare(ranks.get(a), ranks.get(b)) || b.weight - a.weight || a.index - b.index);
    for (const head of this.heads) {
      head.ariaSort = head.dataset.key !== key ? null : this.isAscending ? "ascending" : "descending";
    }
    const shown = leaves.slice(0, limit), nLeft = leaves.length - shown.length;
    byId("rule-table").tBodies[0].replaceChildren(...shown.map((node) => this.row(node)));
    byId("rule-count").textContent = `${nLeft ? `${shown.length.toLocaleString("en")} of ` : ""}${counted(leaves.length, "rule")}`;
    Object.assign(byId("more-rules"), { hidden: !nLeft, textContent: `Show ${Math.min(nLeft, MORE_RULES)} more` });
  }

  rank({ index, weight, rule, cells: [decision, rows, , certainty, lift] }) {
    if (this.key === "decision" && !this.report.isRegression) return decision;
    const figure = { decision, rows, certainty, lift }[this.key];
    return figure === undefined ? { index, weight, length: rule.length }[this.key] : numberIn(figure);
  }

  row(node) {
    const link = make("button", "link", node.id < 0 ? "show" : String(node.id));
    Object.assign(link, { title: "Show in the tree", onclick: () => this.tree.reveal(node) });
    const conditions = node.rule.flatMap((clause, position) => {
      const text = this.report.clauses[clause];
      return position ? [" ", make("span", "", make("i", "", "and "), text)] : [make("span", "", text)];
    });
    const [decision, ...figures] = node.cells;
    const dot = styled(make("span", `dot swatch-${node.swatch}`), { "background-color": node.colour });
    const cells = [
      make("td", "", link),
      make("td", "conditions", ...(conditions.length ? conditions : ["every row"])),
      make("td", "decision", dot, decision),
      ...figures.map((figure) => make("td", "number", figure)),
    ];
    cells.forEach((cell, column) => (cell.dataset.name = this.heads[column].textContent));
    return make("tr", "", ...cells);
  }
}
