// One result of a search: its title, the part of its text that matches best, and where it came from.

import { count, definitions, dotted, html } from "./dom.js";
import { decode, isBookkeeping, properties, titleKey } from "./values.js";

const EXCERPT = 260; // Characters.
const LEAD = 50; // Those shown before the first match.

/** Where the stretch begins that holds the most different terms. `matches` are in order. */
function bestStart(matches) {
  let [start, most, end] = [0, 0, 0];
  for (const [i, first] of matches.entries()) {
    while (end < matches.length && matches[end].start < first.start + EXCERPT - LEAD) end++;
    const terms = new Set(matches.slice(i, end).map((match) => match.term)).size;
    if (terms > most) [start, most] = [matches[end - 1].end <= EXCERPT ? 0 : first.start - LEAD, terms];
  }
  return Math.max(start, 0);
}

/** Part of a text with its matches marked. Offsets count code points, which JavaScript's own indexes do not. */
function excerpt({ text, matches }) {
  const characters = Array.from(text);
  const slice = (from, to) => characters.slice(from, to).join("");
  // A cut moves forward to a space, if one is near: some scripts have none.
  const cut = (at) => at + Math.max(characters.slice(at, at + 20).findIndex((each) => /\s/.test(each)), 0);
  const best = bestStart(matches);
  const start = best && cut(best);
  const end = cut(best + EXCERPT);
  const parts = [start > 0 && "…"];
  let at = start;
  for (const match of matches) {
    if (match.end <= at || match.start >= end) continue;
    const from = Math.max(match.start, at); // Matches overlap where an analyzer makes n-grams.
    parts.push(slice(at, from), html("mark", {}, slice(from, match.end)));
    at = match.end;
  }
  return [parts, slice(at, end), end < characters.length && " …"];
}

/** Each string of a hit's node, those within lists too, with its matches. */
function texts({ node, matches = [] }) {
  const byPlace = Map.groupBy(matches, (match) => `${match.index ?? 0} ${match.property}`);
  return Object.entries(node._properties).filter(([key]) => !isBookkeeping(key)).flatMap(([key, typed]) =>
    (typed.$type === "List" ? typed._value : [typed])
      .map((item, index) => ({ key, text: item.$type === "String" && decode(item), matches: byPlace.get(`${index} ${key}`) ?? [] }))
      .filter(({ text }) => text),
  );
}

function citation({ document_id, document_revision, start, end, revision, sha256 }) {
  return dotted(
    document_id != null && String(document_id),
    document_revision != null && `version ${String(document_revision).slice(0, 12)}`,
    start != null && end != null && `span ${start}–${end}`,
    `revision ${revision}`,
    `sha256 ${sha256.slice(0, 8)}`,
  );
}

function passage(hit) {
  const { node, score } = hit;
  const all = texts(hit);
  const title = all.find(({ key }) => key === titleKey(node));
  const section = all.find(({ key }) => key === "section");
  const others = all.filter((text) => text !== title && text !== section).sort((a, b) => b.text.length - a.text.length);
  // The longest string is the body. Another is shown below it only if it alone explains the match.
  const [body] = others;
  const reason = ![title, section, body].some((text) => text?.matches.length) && others.find(({ matches }) => matches.length);
  return html("article", {},
    html("div", { class: "heading" },
      html("h3", { dir: "auto" },
        title ? excerpt(title) : `Node ${node._element_id.split(":").at(-1)}`,
        section && html("span", { class: "section" }, " › ", excerpt(section)),
      ),
      node._labels.map((label) => html("span", { class: "chip" }, label)),
      html("span", { class: "score", title: "Score" }, score.toPrecision(3)),
    ),
    body && html("p", { dir: "auto" }, excerpt(body)),
    reason && html("p", { dir: "auto" }, html("span", { class: "quiet" }, `${reason.key}: `), excerpt(reason)),
    html("details", {},
      html("summary", {}, citation(hit.citation)),
      definitions([...properties(node), ["element id", node._element_id], ["sha256", hit.citation.sha256]]),
    ),
  );
}

export function result(hit) {
  const group = hit.passages && html("div", { class: "group" },
    html("strong", {}, String(hit.group_key ?? "No group")),
    hit.passages.length < hit.passage_count && `${hit.passages.length} of `,
    count(hit.passage_count, "passage"),
  );
  return html("li", { class: "card", tabindex: -1 }, group, (hit.passages ?? [hit]).map(passage));
}
