// Draws descriptions of elements into the page, and changes only what differs. An element that stays keeps its focus, its
// selection and a click that has begun on it. Strings become text nodes, never markup.

const SVG = "http://www.w3.org/2000/svg";
const descriptions = new WeakMap();

/** Where the selection begins. It is read before anything changes, because reading it makes the browser lay the page out. */
let selected = null;

export const $ = (selector) => document.querySelector(selector);

/**
 * Describes an element. `key` tells it from its siblings when they change places, and `steady` keeps its content while
 * some of it is selected. Children may be nested in arrays; false, null and empty ones are left out.
 */
export const h = (tag, properties = {}, ...children) => ({ tag, properties, children });

/** Makes the children of an element match their descriptions. */
export function draw(parent, ...children) {
  selected = getSelection().isCollapsed ? null : getSelection().anchorNode;
  drawChildren(parent, children);
}

function drawChildren(parent, children) {
  const wanted = children.flat(Infinity).filter((child) => child || child === 0);
  const unused = Map.groupBy(parent.childNodes, (node) => identity(descriptions.get(node)));
  const nodes = wanted.map((child) => unused.get(identity(child))?.shift() ?? create(child, parent));
  [...unused.values()].flat().forEach((node) => node.remove());
  arrange(parent, nodes);
  nodes.forEach((node, i) => update(node, wanted[i]));
}

const identity = (child) => (child?.tag ? `${child.tag} ${child.properties.key ?? child.properties.id ?? ""}` : "text");

function create(child, parent) {
  if (!child.tag) return new Text();
  return child.tag === "svg" || parent.namespaceURI === SVG
    ? document.createElementNS(SVG, child.tag)
    : document.createElement(child.tag);
}

/** A node that is moved loses its focus and its selection, so the others move around such a node. */
function arrange(parent, nodes) {
  let next = parent.firstChild;
  for (const node of nodes) {
    if (node === next || (node.parentNode && (node.contains(document.activeElement) || node.contains(selected)))) {
      next = node.nextSibling;
    } else {
      parent.insertBefore(node, next);
    }
  }
}

function update(node, child) {
  if (!child.tag) {
    if (node.data !== String(child)) node.data = child;
    return;
  }
  const before = descriptions.get(node)?.properties ?? {};
  const { key, steady, value, ...attributes } = child.properties;
  descriptions.set(node, child);
  for (const name in { ...before, ...attributes }) {
    if (before[name] !== child.properties[name]) set(node, name, attributes[name]);
  }
  if (!(steady && node.contains(selected))) drawChildren(node, child.children);
  // A list can take its value only once it has its options.
  if (value !== undefined && node.value !== value) node.value = value;
}

function set(node, name, value) {
  if (name.startsWith("on")) {
    node[name] = value;
  } else if (value === undefined || value === false) {
    node.removeAttribute(name);
  } else {
    node.setAttribute(name, value);
  }
}
