// Values in the Query API's typed JSON, which keeps 64-bit integers whole and tells a node from a map.

const mapValues = (object, convert) =>
  Object.fromEntries(Object.entries(object).map(([key, value]) => [key, convert(value)]));

/** As a JavaScript value. Nodes and relationships stay typed, so that `literal` can show their properties. */
export function decode({ $type: type, _value: value }) {
  if (type === "Integer" || type === "Float") return Number(value);
  if (type === "List") return value.map(decode);
  if (type === "Map") return mapValues(value, decode);
  return value;
}

const name = (text) => (/^[\p{L}_][\p{L}\p{N}_]*$/u.test(text) ? text : "`" + text.replaceAll("`", "``") + "`");

const map = (entries) =>
  `{${Object.entries(entries).map(([key, value]) => `${name(key)}: ${literal(value)}`).join(", ")}}`;

function entity(names, properties) {
  const parts = [names.map((each) => `:${name(each)}`).join(""), Object.keys(properties).length && map(properties)];
  return parts.filter(Boolean).join(" ");
}

function path(elements) {
  const step = (element, i) => {
    if (element.$type === "Node") return literal(element);
    const forward = element._value._start_node_element_id === elements[i - 1]._value._element_id;
    return forward ? `-${literal(element)}->` : `<-${literal(element)}-`;
  };
  return elements.map(step).join("");
}

/** As Cypher shows it. */
export function literal({ $type: type, _value: value }) {
  switch (type) {
    case "String": return JSON.stringify(value);
    case "List": return `[${value.map(literal).join(", ")}]`;
    case "Vector": return `[${value.coordinates.join(", ")}]`;
    case "Map": return map(value);
    case "Node": return `(${entity(value._labels, value._properties)})`;
    case "Relationship": return `[${entity([value._type], value._properties)}]`;
    case "Path": return path(value);
    default: return String(value);
  }
}

export const properties = (entity) => Object.entries(entity._properties).map(([key, value]) => [key, literal(value)]);

/** Such a property is the importer's own. It is listed with the others, but never stands for its node. */
export const isBookkeeping = (key) => key.startsWith("_");

/** The key of the property that best names a node, if it has one. */
export const titleKey = (node) =>
  ["title", "name", "heading", "subject"].find((key) => node._properties[key]?.$type === "String");

/** Every node and relationship inside these values. */
export function* entities(values) {
  for (const typed of values) {
    if (typed.$type === "Node" || typed.$type === "Relationship") yield typed;
    else if (["List", "Path", "Map"].includes(typed.$type)) yield* entities(Object.values(typed._value));
  }
}
