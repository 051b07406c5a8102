// The search view: a `db.retrieve` stream, shown a page at a time.

import { Latest, records, run } from "./api.js";
import { byId, count, dotted, empty, html, problem, put } from "./dom.js";
import { result } from "./hits.js";
import { decode, isBookkeeping } from "./values.js";

const RETRIEVE = "CALL db.retrieve($request) YIELD page";
const GONE = "Neo.ClientError.Statement.EntityNotFound";
const METHODS = { bm25: "text search", vector: "vector search", hybrid: "text and vector search" };

const form = byId("search-form");
const [hits, summary, end] = ["hits", "search-summary", "search-end"].map(byId);
const [searching, listing] = [new Latest(), new Latest()];
let context;
let stream; // What is shown: its context, a qid of its cursor, and how many hits were withheld.

export function open() {
  listing.run(offerChoices, () => {}); // A search will meet the same error, and show it.
}

export function reset(next) {
  if (context?.database !== next.database) form.elements.label.value = form.elements.group.value = "";
  context = next;
  start();
}

async function offerChoices(signal) {
  const statement = `RETURN COLLECT { CALL db.labels() YIELD label RETURN label } AS labels,
                            COLLECT { CALL db.propertyKeys() YIELD propertyKey RETURN propertyKey } AS keys`;
  const [{ labels, keys }] = await records(context, statement, { signal });
  offer(form.elements.label, "any", labels);
  offer(form.elements.group, "nothing", keys.filter((key) => !isBookkeeping(key)));
}

function offer(select, none, names) {
  const { value } = select;
  // The choice stays on offer, since the search that is shown was made with it.
  const choices = [...new Set([...names, value])].filter(Boolean);
  put(select, new Option(none, ""), choices.map((name) => new Option(name, name, false, name === value)));
}

function start() {
  searching.cancel();
  // Failing to discard is harmless: the cursor expires.
  if (stream?.qid) run(stream.context, RETRIEVE, { parameters: { request: { qid: stream.qid, discard: true } } }).catch(() => {});
  stream = { context, withheld: 0 };
  put(hits);
  put(summary);
  const [query, label, group] = ["query", "label", "group"].map((name) => form.elements[name].value);
  if (!query.trim()) {
    put(end, empty("Search this database", "Nothing in it yet? Load a folder with ", html("code", {}, "pagebolt import"), "."));
    return;
  }
  put(end);
  fetchPage({
    query, n: 10, matches: true, citation: true,
    ...(label && { labels: [label] }),
    ...(group && { group_by: group, max_passages: 3 }),
    ...(context.allTenants && { all_tenants: true }),
  });
}

function fetchPage(request) {
  put(summary, "Searching…");
  const work = async (signal) => {
    const reply = await run(stream.context, RETRIEVE, { parameters: { request }, signal });
    show(decode(reply.data.values[0][0]), reply.time);
  };
  searching.run(work, (error) => {
    const again = error.code === GONE ? button("Search again", start) : button("Try again", () => fetchPage(request));
    put(summary);
    put(end, problem(error), again);
    if (request.qid) again.focus();
  });
}

const button = (text, click) => html("button", { click }, text);

function show(page, time) {
  stream.qid = page.page_qid;
  stream.withheld += page.withheld;
  const added = page.results.map(result);
  hits.append(...added);
  const noun = form.elements.group.value ? "group" : "result";
  const shown = hits.childElementCount;
  put(summary, dotted(
    page.has_more && page.total ? `${shown.toLocaleString("en")} of ${count(page.total, noun)}` : count(shown, noun),
    stream.withheld && `${stream.withheld} withheld`,
    METHODS[page.search_method],
    page.fallback_reason === "query_embedding_failed" && "the embedder failed",
    page.approximate && "approximate",
    `snapshot ${page.revision}`,
    time,
  ));
  if (page.has_more) put(end, button("More", () => fetchPage({ qid: page.qid })));
  else if (shown) put(end, html("p", { class: "quiet" }, "That is every match."));
  else put(end, empty("Nothing matches", "Try other words, another label or another tenant."));
  if (page.position) (added[0] ?? end.firstChild).focus();
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  start();
});
for (const select of form.querySelectorAll("select")) select.addEventListener("change", start);
