// The selected node: its rule, its column's distribution and its rivals.

const nodeName = (node, isSplit) =>
  node.id < 0 ? `${isSplit ? "Split" : "Leaf"} that pruning removed` : `${isSplit ? "Node" : "Leaf"} ${node.id}`;

function showNode(report, node, isSplit) {
  const conditions = node.rule.map((index) => make("li", "", report.clauses[index]));
  const parts = [
    make("h3", "", nodeName(node, isSplit)),
    conditions.length ? make("ul", "premise", ...conditions) : make("p", "", "All rows start here."),
    make("p", "answer", isSplit ? "With no more questions: " : "Then: ", make("b", "", node.decision[0])),
    make("p", "aside", node.evidence),
  ];
  if (!report.isRegression && node.weight) parts.push(stackedBar(node.bar));
  if (isSplit) {
    parts.push(make("h4", "", `${report.target} by ${node.split[0]}`), ...distribution(report, node));
    parts.push(make("h4", "", "Rival splits"), ...rivals(report, node));
  }
  byId("panel").replaceChildren(...parts);
}

// A tally is a label, an amount as a number and as text, and what it is made of.
function tallyBar(report, [, , , contents]) {
  if (!report.isRegression) return stackedBar(contents);
  return styled(make("span", "bar"), { background: contents?.colour ?? "#c6ccd4" });
}

const tallyText = ([, , amount, contents]) => (contents?.mean ? `${amount}, mean ${contents.mean}` : amount);

function distribution(report, node) {
  const { bins, groups, note } = node.distribution;
  const most = bins ? node.weight : Math.max(...groups.flatMap(([, tallies]) => tallies.map(([, amount]) => amount)));
  const rows = groups.map(([branch, tallies]) => make("div", "group",
    ...(branch === null ? [] : [make("p", "condition", node.children[branch].branch[0].join(""))]),
    ...tallies.map((tally) => make("div", "tally",
      make("span", "", tally[0]),
      make("span", "", styled(tallyBar(report, tally), { width: `${(100 * tally[1]) / most}%` })),
      make("span", "amount", tallyText(tally))))));
  return [
    ...(bins ? histogram(report, bins) : []),
    make("div", "groups", ...rows),
    ...(note ? [make("p", "aside", note)] : []),
  ];
}

function histogram(report, { tallies, nBelow, cut, ends }) {
  const most = Math.max(...tallies.map(([, amount]) => amount));
  const columns = tallies.map((tally) => {
    const bar = styled(tallyBar(report, tally), { height: `${(100 * tally[1]) / most}%` });
    const column = Object.assign(make("span", "column", bar), { title: `${tally[0]}: ${tallyText(tally)}` });
    if (tally[3]?.mean) column.append(styled(make("span", "mean"), { bottom: `${100 * tally[3].place}%` }));
    return column;
  });
  const share = nBelow / tallies.length;
  const line = make("span", "cut", styled(make("b", "", `cut at ${cut}`), { translate: `${-100 * share}%` }));
  const chart = make("div", "histogram", ...columns, styled(line, { left: `${100 * share}%` }));
  chart.setAttribute("role", "img");
  chart.ariaLabel = `Cut at ${cut}. ${columns.map((column) => column.title).join("; ")}`;
  const key = report.isRegression ? `Bars count the rows. Dots and colours show their mean ${report.target}.` : "";
  return [chart, make("div", "ends", ...ends.map((end) => make("span", "", end))), make("p", "aside", key)];
}

function rivals(report, node) {
  const { list, note } = node.rivals, most = Math.max(1e-300, ...list.map(([, score]) => score));
  const rows = list.map(([text, score, scoreText, isChosen]) => make("tr", isChosen ? "chosen" : "",
    make("td", "", text, ...(isChosen ? [" ", make("span", "tag", "chosen")] : []),
      styled(make("span", "meter"), { width: `${(100 * Math.max(score, 0)) / most}%` })),
    make("td", "number", scoreText)));
  const head = make("tr", "", make("th", "", "Best split on each column"), make("th", "number", report.scoreName));
  return [
    ...(list.length ? [make("table", "rivals", make("thead", "", head), make("tbody", "", ...rows))] : []),
    ...(note ? [make("p", "aside", note)] : []),
  ];
}
