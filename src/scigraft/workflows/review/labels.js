// The curator's labels: kept in the browser by each row's content, and written as JSON Lines.

const PREFIX = `scigraft:${data.question}:`;
const labels = new Map();

function withStorage(use) {
  try {
    use(localStorage);
  } catch {
    byId("unsaved").hidden = false;
    addEventListener("beforeunload", (event) => labels.size && event.preventDefault());
  }
}

function loadLabels() {
  withStorage((storage) => {
    for (const { key } of data.cards) remember(key, storage.getItem(PREFIX + key));
  });
}

function remember(key, name) {
  if (name) labels.set(key, name);
  else labels.delete(key);
}

function saveLabel(key, name) {
  remember(key, name);
  withStorage((storage) =>
    name ? storage.setItem(PREFIX + key, name) : storage.removeItem(PREFIX + key),
  );
}

/** A hash has more digits than a JavaScript number holds, so its digits go in as they are. */
function hashField(name, digits = "") {
  return /^-?(0|[1-9]\d*)$/.test(digits) ? `,"${name}":${digits}` : "";
}

function line({ key, row }) {
  const name = labels.get(key);
  const record = Object.fromEntries(data.columns.map((column) => [column, row[column] ?? ""]));
  record.label = data.choices.find((choice) => choice.name === name)?.label ?? name;
  if (data.labelColumn) record[data.labelColumn] = record.label;
  if (!data.correct) return `${JSON.stringify(record)}\n`;
  const fields = JSON.stringify({ ...record, tag: name }).slice(0, -1);
  const statement = hashField("pa_hash", row.statement_hash);
  return `${fields}${statement}${hashField("source_hash", row.evidence_hash)}}\n`;
}

function download() {
  const labelled = data.cards.filter(({ key }) => labels.has(key));
  const lines = new Set(labelled.sort((a, b) => a.number - b.number).map(line));
  const href = URL.createObjectURL(new Blob([...lines], { type: "application/x-ndjson" }));
  html("a", { href, download: "labels.jsonl" }).click();
}
