// Turns descriptions of elements into the page, changing only what differs from the last time.
//
// The whole page is described again after every event and every answer from the server, so a view
// only has to say what its present state looks like. Strings only ever become text nodes or
// attribute values, so users' text stays text.

const SVG = "http://www.w3.org/2000/svg";
const TEXT = "#text";
// The user changes these, so they are compared with the element and not with the last description.
const LIVE_PROPERTIES = ["value", "checked"];

/**
 * Describe an element, or a component.
 *
 * A component is a function `(props, onLeave)`. It is called once, when it enters the page, keeps
 * its state in its own variables, and returns the function `(props)` that describes it.
 *
 * props: attributes; `on...` handlers; `style` as an object; `class` as a string or a list; `key`,
 *   which tells list items apart and starts a component afresh when it changes; and `ref`, which is
 *   given the element once it is in the page.
 * children: descriptions, text, DOM nodes and lists of these. False, null and "" show nothing.
 */
export function h(type, props = {}, ...children) {
  return { type, props, children };
}

let describePage = null;
let page = null;
let scheduled = false;
const arrivals = [];

/** Show `describe()` inside `element`, and keep it up to date. */
export function mount(element, describe) {
  describePage = describe;
  page = { node: element, children: new Map() };
  element.replaceChildren();
  redraw();
}

/** Describe the page again. Event handlers, queries and actions do this by themselves. */
export function redraw() {
  if (scheduled || !page) return;
  scheduled = true;
  queueMicrotask(() => {
    scheduled = false;
    updateChildren(page, [describePage()]);
    for (const arrived of arrivals.splice(0)) arrived();
  });
}

const isBlank = (child) => !child && child !== 0;

/** Each child with a name for its place, which stays the same when its neighbours come and go. */
function* placed(children, prefix = "") {
  for (const [index, child] of children.entries()) {
    if (Array.isArray(child)) yield* placed(child, `${prefix}${index}.`);
    else if (child?.props?.key != null) yield [`${prefix}key ${child.props.key}`, child];
    else if (!isBlank(child)) yield [`${prefix}${index}`, child];
  }
}

function updateChildren(parent, children) {
  const before = parent.children;
  const namespace = parent.node.namespaceURI;
  parent.children = new Map();
  for (const [place, child] of placed(children)) {
    parent.children.set(place, update(before.get(place), child, namespace));
    before.delete(place);
  }
  for (const gone of before.values()) remove(gone);
  let next = parent.node.firstChild;
  for (const { node } of parent.children.values()) {
    if (node === next) next = next.nextSibling;
    else parent.node.insertBefore(node, next);
  }
}

function normalised(child) {
  if (child instanceof Node) return h(child);
  return child?.type ? child : h(TEXT, { text: isBlank(child) ? "" : String(child) });
}

/** Bring `shown`, which may be missing, into line with `child`. Returns what is shown now. */
function update(shown, child, namespace) {
  const { type, props, children } = normalised(child);
  if (shown?.type !== type || shown.key !== props.key) {
    if (shown) remove(shown);
    shown = create(type, props, namespace);
  }
  if (shown.describe) {
    shown.inner = update(shown.inner, shown.describe({ ...props, children }), namespace);
    shown.node = shown.inner.node;
  } else if (type === TEXT) {
    if (shown.node.data !== props.text) shown.node.data = props.text;
  } else if (typeof type === "string") {
    // Children come first, since a select's value needs its options.
    updateChildren(shown, children);
    updateElement(shown, props);
  }
  return shown;
}

function create(type, props, namespace) {
  const shown = { type, key: props.key, props: {}, children: new Map(), farewells: [] };
  if (typeof type === "function") {
    shown.describe = type(props, (farewell) => shown.farewells.push(farewell));
  } else if (type === TEXT) {
    shown.node = document.createTextNode("");
  } else if (type instanceof Node) {
    shown.node = type;
  } else {
    shown.node = document.createElementNS(type === "svg" ? SVG : namespace, type);
    if (props.ref) arrivals.push(() => props.ref(shown.node));
  }
  return shown;
}

function remove(shown) {
  leave(shown);
  shown.node.remove();
}

function leave(shown) {
  shown.gone = true;
  for (const farewell of shown.farewells) farewell();
  for (const child of shown.children.values()) leave(child);
  if (shown.inner) leave(shown.inner);
}

function updateElement(shown, props) {
  const { node, props: before } = shown;
  shown.props = props;
  for (const name of new Set([...Object.keys(before), ...Object.keys(props)])) {
    if (name === "key" || name === "ref" || LIVE_PROPERTIES.includes(name)) continue;
    if (name.startsWith("on")) listen(shown, name);
    else if (name === "style") updateStyle(node, before.style ?? {}, props.style ?? {});
    else if (props[name] !== before[name]) updateAttribute(node, name, props[name]);
  }
  if (props.value != null && String(node.value) !== String(props.value)) node.value = props.value;
  if ("checked" in props) node.checked = Boolean(props.checked);
}

function listen(shown, name) {
  shown.listening ??= new Set();
  if (shown.listening.has(name)) return;
  shown.listening.add(name);
  shown.node.addEventListener(name.slice(2), (event) => {
    if (shown.gone || !shown.props[name]) return;
    shown.props[name](event);
    redraw();
  });
}

function updateStyle(node, before, style) {
  for (const name of Object.keys({ ...before, ...style })) {
    if (style[name] !== before[name]) node.style.setProperty(name, style[name] ?? "");
  }
}

function updateAttribute(node, name, given) {
  const value = Array.isArray(given) ? given.filter(Boolean).join(" ") : given;
  // ARIA states are the words "true" and "false", while other attributes are present or absent.
  const isSwitch = typeof value === "boolean" && !name.startsWith("aria-");
  if (value == null) node.removeAttribute(name);
  else if (isSwitch) node.toggleAttribute(name, value);
  else if (node.getAttribute(name) !== String(value)) node.setAttribute(name, value);
}
