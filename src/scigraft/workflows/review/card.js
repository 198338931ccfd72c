// One row in full: what it says, how it was scored, and what the score rests on.

const ENDS = ["source", "target"];
const FACTS = ["relation", "detail", "species", "cell_line", "disease", "location", "reader"];
const STANCES = { contradicts: "bad", supports: "good", related: "plain" };
const PAPER_ADDRESSES = [
  [/^[1-9]\d{0,8}$/, "PubMed ", "https://pubmed.ncbi.nlm.nih.gov/"],
  [/^PMC\d+$/, "", "https://pmc.ncbi.nlm.nih.gov/articles/"],
  [/^10\.\d+\/\S+$/, "", "https://doi.org/"],
];

function papers(cell) {
  return cell.split("|").map((id) => {
    // Only a claim's bare number can be taken for a PubMed identifier.
    const known = PAPER_ADDRESSES.slice(data.kind === "claim" ? 0 : 1);
    const [, prefix, address] = known.find(([shape]) => shape.test(id)) ?? [];
    if (!address) return html("span", { class: "paper" }, id);
    const href = address + id.split("/").map(encodeURIComponent).join("/");
    return html("a", { class: "paper", href, target: "_blank", rel: "noreferrer" }, prefix + id);
  });
}

function highlighted(text, spans = []) {
  // Spans count characters, where JavaScript's strings count UTF-16 units.
  const characters = Array.from(text);
  const marks = spans.flatMap((own, end) => own.map((span) => [...span, ENDS[end]]));
  const pieces = [];
  let done = 0;
  for (const [start, stop, end] of marks.sort((a, b) => a[0] - b[0])) {
    if (start < done) continue;
    pieces.push(
      characters.slice(done, start).join(""),
      html("mark", { class: end }, characters.slice(start, stop).join("")),
    );
    done = stop;
  }
  return [pieces, characters.slice(done).join("")];
}

function claim({ row, phrase }) {
  const [source, target] = ENDS.map((end) => [
    html("mark", { class: end }, row[end] ?? "?"),
    row[`${end}_id`] && html("small", {}, row[`${end}_id`]),
  ]);
  return html("h2", {}, source, ` ${phrase} `, target);
}

function facts({ row, number }) {
  const fact = (name, value) =>
    value && html("div", {}, html("dt", {}, name), html("dd", {}, value));
  return html(
    "dl",
    {},
    fact("paper", row.paper && papers(row.paper)),
    FACTS.map((name) => fact(spoken(name), row[name])),
    fact("belief", row.belief?.replace(/^(0\.\d{3})\d+$/, "$1")),
    fact("earlier label", row.label),
    fact("row", count(number)),
  );
}

function scores({ score, verdict, likeliest }) {
  const bars = likeliest.map(([label, p]) => bar(spoken(label), p, percent(p), tone(label)));
  const title = data.correct
    ? `${percent(score)} likely to be correct`
    : `${percent(score)} likely to be ${spoken(verdict)}`;
  return panel(title, html("div", { class: "bars" }, bars));
}

function contributions({ parts, likeliest: [[first], [second]] }) {
  // One scale for most cards lets the eye compare them.
  const widest = 2 * Math.max(3, ...Object.values(parts).map(Math.abs));
  const bars = Object.entries(parts).map(([part, lead]) => {
    const figure = lead ? `${lead > 0 ? "+" : "−"}${Math.abs(lead).toFixed(2)}` : "0";
    const start = 0.5 + Math.min(lead, 0) / widest;
    return bar(spoken(part), Math.abs(lead) / widest, figure, tone(lead > 0 ? first : second), start);
  });
  const title = `Why ${spoken(first)} and not ${spoken(second)}`;
  return bars.length && panel(title, html("div", { class: "bars centred" }, bars));
}

function edges(found) {
  const lines = Object.entries(STANCES).flatMap(([stance, colour]) => {
    const same = found.filter((edge) => edge.stance === stance);
    const claims = Map.groupBy(same, (edge) => `${edge.source} ${edge.relation} ${edge.target}`);
    return [...claims].map(([said, own]) =>
      html(
        "tr",
        {},
        html("td", {}, html("span", { class: `chip ${colour}` }, stance)),
        html("td", {}, said),
        html("td", {}, [...new Set(own.map((edge) => edge.paper || "no paper"))].map(papers)),
      ),
    );
  });
  return panel("Other papers in the graph", html("table", {}, lines));
}

function attention(links) {
  const strongest = Math.max(...links.map((link) => link.weight)) || 1;
  const bars = links.map(({ word, node, weight }) =>
    bar(`${word} → ${node}`, weight / strongest, weight.toFixed(3), "plain"),
  );
  return panel("Attention between words and nodes", html("div", { class: "bars" }, bars));
}

function events(found) {
  const lines = found.map(({ event, triples }) =>
    html(
      "tr",
      {},
      html("td", {}, event),
      html("td", { class: "quiet" }, triples.map((triple) => html("div", {}, triple))),
    ),
  );
  return panel("Events, and the triples found for them", html("table", {}, lines));
}

function cardView(card) {
  const views = { edges, attention, events };
  const explained = Object.entries(card.explained).map(([name, value]) => views[name]?.(value));
  return [
    data.kind === "claim" && claim(card),
    card.texts.map((text) => text && html("blockquote", {}, highlighted(text, card.spans))),
    facts(card),
    card.notes && html("p", { class: "notice" }, card.notes),
    card.score !== null && html("div", { class: "scores" }, scores(card), contributions(card)),
    explained,
  ];
}
