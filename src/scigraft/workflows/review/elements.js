// The page's data, and the pieces that its views are made of. The scripts are joined into one.

const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);

const count = (number) => number.toLocaleString("en");
const spoken = (name) => name.replaceAll("_", " ");

/** Never 0% or 100%, which no model can promise. */
function percent(share) {
  if (share < 0.005) return "<1%";
  return share >= 0.995 ? ">99%" : `${Math.round(100 * share)}%`;
}

/** Strings among the children become text nodes, so nothing from the input is read as markup. */
function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, value);
  element.append(...children.flat(Infinity).filter(Boolean));
  return element;
}

const html = (tag, attributes, ...children) =>
  fill(document.createElement(tag), attributes, children);

const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

function tone(label) {
  if (!data.correct || !label) return "plain";
  return label.toLowerCase() === "correct" ? "good" : "bad";
}

/** A line of a bar chart. The bar runs from `start` for `share` of the track. */
function bar(name, share, figure, colour, start = 0) {
  const style = `margin-left: ${100 * start}%; width: ${100 * share}%`;
  return [
    html("span", { class: "name" }, name),
    html("span", { class: "track" }, html("i", { class: colour, style })),
    html("span", { class: "figure" }, figure),
  ];
}

const panel = (title, ...content) => html("section", {}, html("h3", {}, title), content);
