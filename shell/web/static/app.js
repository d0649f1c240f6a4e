// The address after # is the page's state: q, and the place that the viewer shows.

import { $, api, asking, counted, fill, h, hash } from "./dom.js";
import { search } from "./results.js";

const FIRST = ["Scene", "Speech", "PhysicalObject"];
let asked, viewer;

async function route() {
  const state = hash(), q = state.get("q") ?? "";
  if (q !== asked) {
    $("box").value = asked = q;
    $("examples").hidden = Boolean(q);
    document.title = q ? `${q} · mddb` : "mddb";
    grow();
    markType();
    await Promise.all([search(q), view(state)]);
  } else await view(state);
}

async function view(state) {
  if (state.has("uri")) viewer ??= import("./viewer.js");
  await (await viewer)?.show(hash());
}

function grow() {
  $("box").rows = Math.min(8, $("box").value.split("\n").length);
}

function markType() {
  for (const each of $("types").querySelectorAll("a")) {
    each.classList.toggle("current", each.hash === asking(asked));
  }
}

async function overview() {
  const { name, counts, types, examples } = await api("overview");
  fill($("name"), name);
  fill($("counts"), `${counted(counts.documents, "document")}, ${counted(counts.objects, "object")}`);
  fill($("examples"), examples.map(({ about, query }) =>
    h("a", { class: "chip", href: asking(query), title: query }, about)));
  fill($("known-types"), types.map(({ type }) => h("option", { value: type })));
  const below = new Map();
  for (const each of types.filter((type) => type.objects)) {
    for (const parent of each.parents) below.set(parent, [...(below.get(parent) ?? []), each]);
  }
  const roots = below.get(types.find((each) => !each.parents.length).type) ?? [];
  roots.sort((a, b) => FIRST.indexOf(b.type) - FIRST.indexOf(a.type));
  fill($("types"), roots.map((each) => branch(each, below, each.type === "PhysicalObject" ? 2 : 0)));
  markType();
}

// A type that adds nothing to its one subtype is passed over. Branches are made as they open.
function branch(type, below, open) {
  const children = below.get(type.type) ?? [];
  if (children.length === 1 && children[0].objects === type.objects) {
    return branch(children[0], below, open);
  }
  const link = h("a", { href: asking(type.query) },
    h("span", {}, type.type), h("small", {}, type.objects.toLocaleString("en")));
  if (!children.length) return h("div", { class: "leaf" }, link);
  const summary = h("summary", {}, link);
  const unfold = () => fill(details, summary, children.map((x) => branch(x, below, open && open - 1)));
  const details = h("details", { open: open > 0, ontoggle: () => details.children[1] || unfold() }, summary);
  return open ? unfold() : details;
}

$("ask").addEventListener("submit", (event) => {
  event.preventDefault();
  const q = $("box").value.trim();
  if (q === asked) search(q);
  else location.hash = q && asking(q);
});
$("box").addEventListener("input", grow);
$("box").addEventListener("keydown", (event) => {
  if (event.key === "Enter" && !event.shiftKey && !event.isComposing) {
    event.preventDefault();
    $("ask").requestSubmit();
  }
});
$("query").addEventListener("click", () => {
  $("box").value = $("query").textContent;
  $("box").focus();
  grow();
});
addEventListener("keydown", (event) => {
  if (event.key === "/" && !$("viewer").open && event.target !== $("box")) {
    event.preventDefault();
    $("box").select();
  }
});
addEventListener("hashchange", route);
addEventListener("corrected", () => search(asked).then(overview));
route().then(overview);
