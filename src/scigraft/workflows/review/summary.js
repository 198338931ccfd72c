// The plots, which describe the whole file even where the page holds only part of it.

const PLOT = { width: 300, height: 84, margin: 16 };
const VERDICTS_SHOWN = 5;

function plot(description, ticks, marks) {
  const { width, height, margin } = PLOT;
  const anchors = ["start", "middle", "end"];
  return svg(
    "svg",
    { viewBox: `0 -6 ${width} ${height + margin + 6}`, role: "img", "aria-label": description },
    svg("line", { class: "axis", x2: width, y1: height, y2: height }),
    marks,
    ticks.map((tick, n) =>
      svg("text", { x: (n * width) / 2, y: height + 14, "text-anchor": anchors[n] }, tick),
    ),
  );
}

function histogram() {
  const bins = data.histogram.length;
  const step = PLOT.width / bins;
  const tallest = Math.max(...data.histogram, 1);
  const columns = data.histogram.map((rows, n) => {
    const height = rows && Math.max(1, (PLOT.height * rows) / tallest);
    const colour = tone(2 * n < bins ? "incorrect" : "correct");
    return svg(
      "rect",
      { class: colour, x: n * step + 1, y: PLOT.height - height, width: step - 2, height, rx: 1.5 },
      svg("title", {}, `${count(rows)} from ${(100 * n) / bins}% to ${(100 * (n + 1)) / bins}%`),
    );
  });
  const title = data.correct ? "Chance of being correct" : "Confidence";
  return panel(title, plot(title, ["0%", "50%", "100%"], columns));
}

function verdicts() {
  const shown = data.verdicts.slice(0, VERDICTS_SHOWN);
  const rest = data.verdicts.slice(VERDICTS_SHOWN).reduce((sum, [, rows]) => sum + rows, 0);
  const largest = Math.max(shown[0][1], rest);
  const bars = shown.map(([label, rows]) =>
    bar(spoken(label) || "not scored", rows / largest, count(rows), tone(label)),
  );
  const others = rest && bar("the rest", rest / largest, count(rest), "plain");
  return panel("Predictions", html("div", { class: "bars" }, bars, others));
}

function calibration() {
  const { rows, accuracy, bins } = data.validation;
  const least = bins[0][1] < 0.5 ? 0 : 0.5;
  const x = (confidence) => (PLOT.width * (confidence - least)) / (1 - least);
  const y = (right) => PLOT.height * (1 - right);
  const ideal = svg("line", { class: "ideal", y1: y(least), x2: x(1), y2: y(1) });
  const dots = bins.map(([size, confidence, right]) =>
    svg(
      "circle",
      { class: "plain", cx: x(confidence), cy: y(right), r: 2 + 6 * Math.sqrt(size / rows) },
      svg("title", {}, `${count(size)} rows, ${percent(confidence)} sure, ${percent(right)} right`),
    ),
  );
  const title = `Right on ${Math.round(100 * accuracy)}% of ${count(rows)} held-out rows`;
  const ticks = [`${100 * least}% sure`, "share right, by confidence", "100%"];
  return panel(title, plot(title, ticks, [ideal, dots]));
}

function showSummary() {
  const rows = `${count(data.total)} ${data.kind}${data.total === 1 ? "" : "s"}`;
  byId("summary").firstElementChild.append(`${rows}, scored by a ${data.method} model`);
  byId("plots").append(histogram(), verdicts(), calibration());
  if (data.cards.length < data.total) {
    const first = data.order === "wrong" ? "most likely wrong" : "least certain";
    byId("held").append(`This page holds the ${count(data.cards.length)} ${first} of ${rows}.`);
    byId("held").hidden = false;
  }
}
