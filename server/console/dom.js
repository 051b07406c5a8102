// Building the page. A string child always becomes a text node: nothing here parses markup.

export const byId = (id) => document.getElementById(id);

function fill(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else element.setAttribute(name, value);
  }
  return put(element, children);
}

/** Replaces an element's children. Lists are flattened, and false, null and undefined are left out. */
export function put(element, ...children) {
  element.replaceChildren();
  for (const child of children.flat(Infinity)) if (child !== false && child != null) element.append(child);
  return element;
}

/** An element. An attribute that is a function listens for the event of that name. */
export const html = (tag, attributes, ...children) => fill(document.createElement(tag), attributes, children);

export const svg = (tag, attributes, ...children) =>
  fill(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const count = (number, noun) => `${number.toLocaleString("en")} ${noun}${number === 1 ? "" : "s"}`;

export const dotted = (...parts) => parts.filter(Boolean).join(" · ");

export const empty = (title, ...advice) =>
  html("div", { class: "empty" }, html("strong", {}, title), html("p", {}, advice));

export const problem = (error) =>
  html("div", { class: "problem", role: "alert" }, html("pre", {}, error.message), error.code && html("small", {}, error.code));

export function table(columns, rows) {
  const head = html("tr", {}, columns.map((column) => html("th", { scope: "col" }, column)));
  const body = rows.map((row) => html("tr", {}, row.map((cell) => html("td", {}, cell))));
  // It can take the focus so that the keyboard can scroll it.
  return html("div", { class: "card scroll", tabindex: 0 }, html("table", {}, html("thead", {}, head), html("tbody", {}, body)));
}

/** Text of which only the start is shown until the rest is asked for. */
export function folded(text, length = 240) {
  if (text.length <= length) return text;
  const unfold = () => put(whole, text).focus();
  const start = text.slice(0, length).replace(/[\uD800-\uDBFF]$/, ""); // Not half a character.
  const whole = html("span", { tabindex: -1 }, start, html("button", { class: "link", "aria-label": "Show all", click: unfold }, "…"));
  return whole;
}

/** Names and their values, which are text. */
export const definitions = (entries) =>
  html("dl", {}, entries.map(([name, text]) => [html("dt", {}, name), html("dd", {}, folded(text))]));
