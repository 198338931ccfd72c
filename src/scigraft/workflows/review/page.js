// The queue, its filters and the keys.

const LISTED = 100;
const FILTERS = ["search", "order", "verdict", "relation", "status"];
const STATUSES = {
  open: ({ key }) => !labels.has(key),
  never: ({ key, row }) => !labels.has(key) && !row.label,
  done: ({ key }) => labels.has(key),
};

let view = [];
let at = 0;
const undone = [];

function searchText(card) {
  const { row, texts, phrase, notes } = card;
  return (card.searched ??= [...Object.values(row), ...texts, phrase, notes].join(" ").toLowerCase());
}

function filter() {
  const [search, order, verdict, relation, status] = FILTERS.map((id) => byId(id).value);
  const words = search.toLowerCase().split(/\s+/).filter(Boolean);
  const rank = (card) => (order === "number" ? card.number : -(card[order] ?? -1));
  view = data.cards
    .filter((card) => !verdict || card.verdict === verdict)
    .filter((card) => !relation || card.row.relation === relation)
    .filter((card) => !status || STATUSES[status](card))
    .filter((card) => words.every((word) => searchText(card).includes(word)))
    .sort((a, b) => rank(a) - rank(b) || a.number - b.number);
  go(view.findIndex((card) => !labels.has(card.key)));
}

function go(place) {
  at = Math.max(0, Math.min(place, view.length - 1));
  const card = view[at];
  byId("card").replaceChildren();
  fill(byId("card"), {}, card ? cardView(card) : ["Nothing matches this search and these filters."]);
  showLabels();
}

function showLabels() {
  const done = data.cards.filter(({ key }) => labels.has(key)).length;
  byId("progress").textContent = `${count(done)} of ${count(data.cards.length)} labelled`;
  byId("download").disabled = !done;
  byId("place").textContent = `${count(view.length && at + 1)} of ${count(view.length)}`;
  for (const button of byId("choices").children) {
    button.ariaPressed = button.value === labels.get(view[at]?.key);
  }
  showQueue();
}

function queueEntry(card, place) {
  const { row, phrase, texts, score, verdict, key } = card;
  const title = phrase ? `${row.source ?? "?"} ${phrase} ${row.target ?? "?"}` : spoken(verdict);
  const label = labels.get(key);
  const entry = html(
    "li",
    { "aria-current": place === at },
    html("span", { class: `chip ${tone(verdict)}` }, score === null ? "–" : percent(score)),
    html("b", {}, title),
    label && html("em", { class: tone(label) }, `✓ ${spoken(label)}`),
    html("small", {}, texts[0].slice(0, 200)),
  );
  entry.onclick = () => {
    go(place);
    byId("desk").scrollIntoView({ block: "nearest" });
  };
  return entry;
}

/** Only the rows around the current one are drawn, which keeps a large page quick. */
function showQueue() {
  const list = byId("queue");
  const first = Math.max(0, at - LISTED / 2);
  const entries = view.slice(first, first + LISTED).map((card, n) => queueEntry(card, first + n));
  list.replaceChildren(...entries);
  list.scrollTop = (entries[at - first]?.offsetTop ?? 0) - list.clientHeight / 3;
}

function label(name) {
  const card = view[at];
  if (!card) return;
  undone.push([card, labels.get(card.key)]);
  saveLabel(card.key, name);
  byId("last").textContent = `Row ${count(card.number)}: ${name ? spoken(name) : "cleared"}`;
  const next = view.findIndex(({ key }, place) => place > at && !labels.has(key));
  go(!name ? at : next < 0 ? at + 1 : next);
}

function undo() {
  const [card, earlier] = undone.pop() ?? [];
  if (!card) return;
  saveLabel(card.key, earlier);
  byId("last").textContent = `Row ${count(card.number)}: undone`;
  go(view.includes(card) ? view.indexOf(card) : at);
}

const MOVES = {
  j: () => go(at + 1),
  k: () => go(at - 1),
  arrowright: () => go(at + 1),
  arrowleft: () => go(at - 1),
  "/": () => byId("search").focus(),
};
const EDITS = {
  u: undo,
  delete: () => label(null),
  backspace: () => label(null),
  ...Object.fromEntries(data.choices.map(({ key, name }) => [key, () => label(name)])),
};

function press(event) {
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  const key = event.key.toLowerCase();
  if (event.target.matches("input, select")) {
    if (key === "enter" && event.target.id === "search") event.target.blur();
    return;
  }
  // A key that is held down must not label rows unread.
  const action = MOVES[key] ?? (!event.repeat && EDITS[key]);
  if (action) {
    event.preventDefault();
    action();
  }
}

function offer(id, values) {
  const options = [...new Set(values)].filter(Boolean).sort();
  fill(byId(id), {}, options.map((value) => html("option", { value }, spoken(value))));
  byId(id).hidden = options.length < 2;
}

function start() {
  for (const [place, { name, key, hint }] of data.choices.entries()) {
    const size = data.correct && place > 1 ? "minor" : "major";
    const attributes = { class: `${size} ${tone(name)}`, value: name, title: hint };
    const button = html("button", attributes, key && html("kbd", {}, key), spoken(name));
    button.onclick = () => {
      label(name);
      button.blur();
    };
    byId("choices").append(button);
  }
  offer("verdict", data.cards.map((card) => card.verdict));
  offer("relation", data.cards.map((card) => card.row.relation));
  if (data.order !== "wrong" && data.cards.every((card) => card.wrong === null)) {
    byId("order").firstElementChild.remove();
  }
  byId("order").value = data.order;
  byId("filters").oninput = filter;
  // The keys go back to labelling once a filter is chosen.
  byId("filters").onchange = (event) => event.target.blur();
  byId("next").onclick = MOVES.j;
  byId("previous").onclick = MOVES.k;
  byId("download").onclick = download;
  addEventListener("keydown", press);
  addEventListener("storage", () => {
    loadLabels();
    showLabels();
  });
  byId("summary").open = matchMedia("(min-width: 56rem)").matches;
  showSummary();
  loadLabels();
  filter();
}

start();
