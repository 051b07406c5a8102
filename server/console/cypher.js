// The Cypher view: one statement, and its answer as a table, a graph or a plan.

import { Latest, run } from "./api.js";
import { byId, count, dotted, empty, folded, html, problem, put, table } from "./dom.js";
import { picture } from "./graph.js";
import { entities, literal } from "./values.js";

const MAX_ROWS = 500;

const form = byId("cypher-form");
const [answer, summary, stop] = ["answer", "cypher-summary", "stop"].map(byId);
const running = new Latest();
let context;
let preferred = "Graph";

export function open() {}

export function reset(next) {
  context = next;
  running.cancel();
  finish(null, empty("Run a statement", "Rows come as a table, and nodes and relationships also as a picture."));
}

function finish(status, ...content) {
  stop.hidden = true;
  put(summary, status);
  put(answer, content);
}

function submit() {
  finish("Running…");
  stop.hidden = false;
  const options = { includeCounters: true, maxRows: MAX_ROWS };
  running.run(
    async (signal) => show(await run(context, form.elements.statement.value, { ...options, signal })),
    (error) => finish(null, problem(error)),
  );
}

/** Such as "nodes created: 2". */
const changes = (counters) =>
  Object.entries(counters)
    .filter(([, number]) => typeof number === "number" && number)
    .map(([name, number]) => `${name.replace(/[A-Z]/g, " $&").toLowerCase()}: ${number.toLocaleString("en")}`);

const cell = (value) => html("div", {}, folded(literal(value)));

function* operators({ operatorType, arguments: details, records, children }, depth = 0) {
  const estimate = details.EstimatedRows;
  yield ["  ".repeat(depth) + operatorType.split("@")[0], details.Details, estimate && String(Math.round(estimate)), records];
  for (const child of children) yield* operators(child, depth + 1);
}

function show({ data: { fields, values }, totalRows, counters, notifications = [], queryPlan, profiledQueryPlan, time }) {
  const plan = profiledQueryPlan ?? queryPlan;
  const found = [...entities(values.flat())];
  const forms = {
    ...(found.some((typed) => typed.$type === "Node") && { Graph: () => picture(found) }),
    ...(values.length && { Table: () => table(fields, values.map((row) => row.map(cell))) }),
    ...(plan && { Plan: () => table(["Operator", "Details", "Estimated rows", "Rows"], [...operators(plan)]) }),
  };
  const rows = fields.length && (totalRows > MAX_ROWS ? `the first ${MAX_ROWS} of ` : "") + count(totalRows, "row");
  finish(
    dotted(rows, ...changes(counters), time),
    notifications.map(({ title, description }) => html("p", { class: "notice" }, html("strong", {}, title), " ", description)),
    Object.keys(forms).length ? switcher(forms) : empty(fields.length ? "No rows" : "Done"),
  );
}

/** Buttons that choose among the forms of an answer, and the form that is chosen. */
function switcher(forms) {
  const shown = html("div", { class: "code" });
  const choose = (name) => {
    for (const button of buttons) button.ariaPressed = button.textContent === name;
    put(shown, forms[name]());
  };
  const names = Object.keys(forms);
  const buttons = names.map((name) => html("button", { click: () => choose((preferred = name)) }, name));
  choose(names.includes(preferred) ? preferred : names[0]);
  return [names.length > 1 && html("div", { class: "switcher" }, buttons), shown];
}

form.addEventListener("submit", (event) => {
  event.preventDefault();
  submit();
});
form.addEventListener("keydown", (event) => {
  if (event.key === "Enter" && (event.ctrlKey || event.metaKey)) form.requestSubmit();
});
stop.addEventListener("click", () => {
  running.cancel(); // The server stops a statement whose client has gone.
  finish(null, empty("Stopped", "What the statement had already committed stays."));
  form.elements.statement.focus();
});
