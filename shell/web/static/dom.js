// Stored text enters the page only here, and only as text nodes or attributes' values.

export const $ = (id) => document.getElementById(id);

function build(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (name === "style") for (const each in value) element.style.setProperty(each, value[each]);
    else if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== false && value != null) element.setAttribute(name, value === true ? "" : value);
  }
  return fill(element, children);
}

export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((each) => each || each === 0));
  return element;
}

export const h = (tag, attributes = {}, ...children) =>
  build(document.createElement(tag), attributes, children);

export const svg = (tag, attributes = {}, ...children) =>
  build(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

export const address = (name, parameters = {}) =>
  `api/${name}?${new URLSearchParams(Object.entries(parameters).filter(([, v]) => v != null))}`;

export async function request(name, parameters, options) {
  const answer = await fetch(address(name, parameters), options).catch(() => {
    throw new Error("The server does not answer. Is mddb serve still running?");
  });
  if (answer.ok) return answer;
  const { error } = await answer.json().catch(() => ({ error: answer.statusText }));
  throw Object.assign(new Error(error), { status: answer.status });
}

export const api = async (...args) => (await request(...args)).json();

export const fileName = (uri) => uri.split(/[\\/]/).pop() || uri;
export const label = (each) => each.name || each.type;
export const percent = (share) => `${100 * share}%`;
export const counted = (n, noun) => `${n.toLocaleString("en")} ${noun}${n === 1 ? "" : "s"}`;

export function clock(seconds) {
  const whole = Math.floor(seconds + 0.001), two = (n) => String(n).padStart(2, "0");
  const [hours, minutes] = [Math.floor(whole / 3600), Math.floor(whole / 60) % 60];
  return `${hours ? `${hours}:${two(minutes)}` : minutes}:${two(whole % 60)}`;
}

export function where({ page, start, end }) {
  if (page) return `page ${page}`;
  if (start == null) return "";
  return end == null || clock(end) === clock(start) ? clock(start) : `${clock(start)}–${clock(end)}`;
}

export function box([x0, y0, x1, y1], text, color) {
  const [left, top, width, height] = [x0, y0, x1 - x0, y1 - y0].map(percent);
  const classes = ["box", y0 < 0.09 && (y1 < 0.3 ? "low" : "high"), x0 > 0.7 && "right"].filter(Boolean).join(" ");
  return h("div", { class: classes, style: { left, top, width, height, "--color": color } },
    text && h("span", {}, text));
}

// An element of exactly its picture's shape, so that boxes can be placed on it in fractions.
export function picture(media, ...boxes) {
  const shape = h("div", { class: "picture" }, media, h("div", { class: "boxes" }, boxes));
  const fit = () => {
    const ratio = media.naturalWidth / media.naturalHeight || media.videoWidth / media.videoHeight;
    if (ratio) shape.style.setProperty("--ratio", ratio);
    shape.classList.add("loaded");
  };
  for (const event of ["load", "loadedmetadata"]) media.addEventListener(event, fit);
  return shape;
}

export const hash = () => new URLSearchParams(location.hash.slice(1));
export const asking = (q) => `#${new URLSearchParams({ q })}`;
export const opening = (link) => (hash().has("q") ? `${asking(hash().get("q"))}&${link}` : `#${link}`);
