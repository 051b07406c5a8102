// The status view: the database's live cursors and its indexes. Neither belongs to a tenant.

import { Latest, records } from "./api.js";
import { byId, count, empty, html, problem, put, table } from "./dom.js";

const FORBIDDEN = "Neo.ClientError.Security.Forbidden";
const MAX_CURSORS = 50;

const panels = [
  { element: byId("cursors"), load: cursors, latest: new Latest() },
  { element: byId("indexes"), load: indexes, latest: new Latest() },
];
let context;

export function reset({ database }) {
  context = { database };
  for (const { element } of panels) put(element);
}

export function open() {
  for (const { element, load, latest } of panels) {
    latest.run(
      async (signal) => put(element, await load({ signal })),
      (error) => put(element, error.code === FORBIDDEN ? empty("Not for this account", error.message) : problem(error)),
    );
  }
}

const size = (bytes) => `${Math.ceil(bytes / 1024).toLocaleString("en")} KiB`;

async function cursors(options) {
  const [usage] = await records(context, "CALL dbms.cursorUsage()", options);
  const live = await records(context, `CALL db.cursors(${MAX_CURSORS})`, options);
  const rows = live.map((cursor) => [
    cursor.mode, cursor.search_method, cursor.revision, `${Math.ceil(cursor.seconds_left)} s`,
  ]);
  return [
    html("p", { class: "quiet" },
      `The server holds ${count(usage.cursors, "cursor")} of at most ${usage.max_cursors.toLocaleString("en")}, in ${size(usage.bytes)}.`,
      rows.length === MAX_CURSORS && ` These are the ${MAX_CURSORS} of this database that expire last.`,
    ),
    rows.length
      ? table(["Mode", "Method", "Snapshot", "Expires in"], rows)
      : empty("None in this database", "A search that has more than one page keeps a cursor until it expires."),
  ];
}

async function indexes(options) {
  const rows = (await records(context, "SHOW INDEXES", options)).map((index) => [
    index.name, index.type, index.labelsOrTypes?.join(", ") ?? `every ${index.entityType.toLowerCase()}`,
    index.properties?.join(", "), index.state,
  ]);
  return [
    html("p", { class: "quiet" }, "Search also has a built-in text index and vector index, which need no declaring."),
    table(["Name", "Type", "On", "Properties", "State"], rows),
  ];
}

byId("refresh").addEventListener("click", open);
