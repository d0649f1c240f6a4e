// The tabs beside the picture. Each is a function of the view.

import { $, clock, fill, h, label } from "./dom.js";
import { drawGraph, drawLayers } from "./graphs.js";

const FRAMES = ["Shot", "Photo", "Page", "Recording"];

function objects(view) {
  const nodes = view.nodes.filter((each) => !FRAMES.includes(each.type));
  nodes.sort((a, b) => Boolean(view.color(b)) - Boolean(view.color(a)));
  const all = h("input", {
    type: "checkbox", id: "all", checked: Boolean(view.showsAll),
    onchange: () => {
      view.showsAll = all.checked;
      view.drawBoxes();
    },
  });
  if (!nodes.length) return h("p", { class: "empty" }, "No objects are stored here.");
  return [
    nodes.some((each) => each.box || each.track) && h("label", { class: "switch" }, all, "Draw every box"),
    nodes.map((node) => {
      const colors = Object.keys(node.colors ?? {}).filter((name) => node.colors[name] >= 15);
      const facets = [...colors, ...(node.textures ?? [])].join(", ");
      const row = h("div", {
        class: "object", onmouseenter: () => view.point(node), onmouseleave: () => view.point(null),
      },
        h("i", { style: { background: view.color(node) ?? "var(--line)" } }),
        h("div", {},
          h("strong", {}, label(node)), " ",
          h("small", {}, [node.name && node.type, node.confidence?.toFixed(2), facets].filter(Boolean).join(" · ")),
          node.text && h("p", { dir: "auto" }, node.text)),
        h("button", { class: "quiet", onclick: () => edit(view, node, row) }, "Edit"));
      return row;
    }),
    view.graph.omitted ? h("p", { class: "empty" }, `and ${view.graph.omitted} more`) : "",
  ];
}

function edit(view, node, row, first = "type") {
  if (view.player?.video.paused === false) view.player.toggle();
  const inputs = {
    type: h("input", { name: "type", value: node.type, list: "known-types", required: true }),
    name: h("input", { name: "name", value: node.name ?? "", autocomplete: "off" }),
  };
  const said = h("div");
  const send = (changes) => view.correct(node, changes).catch((error) => fill(said,
    h("pre", { class: "error" }, error.message),
    error.message.startsWith("unknown type") &&
      button(`Add ${changes.type} as a new type`, () => send({ ...changes, define: true }))));
  const button = (text, onclick) => h("button", { type: "button", onclick }, text);
  const remove = button("Delete", () => remove.replaceWith(button("Really delete", () => send({ delete: true }))));
  const form = h("form", {
    onsubmit: (event) => {
      event.preventDefault();
      const changed = Object.entries(inputs).filter(([name, x]) => x.value.trim() !== (node[name] ?? ""));
      if (changed.length) send(Object.fromEntries(changed.map(([name, x]) => [name, x.value.trim()])));
      else form.replaceWith(row);
    },
  },
    h("label", {}, "Type", inputs.type), h("label", {}, "Name", inputs.name),
    h("div", {}, h("button", { class: "primary" }, "Save"), button("Cancel", () => form.replaceWith(row)), remove),
    said);
  row.replaceWith(form);
  inputs[first].select();
}

function transcript(view) {
  return view.speech().map((line, at, lines) => {
    const { speaker } = line, before = lines[at - 1]?.speaker;
    const turn = speaker && (speaker.id !== before?.id || speaker.unit !== before.unit) && h("button", {
      class: "speaker", title: "Name this speaker", onclick: () => edit(view, speaker, turn, "name"),
    }, speaker.name ?? `${speaker.id.replace(/^.*voice(\d+)$/, "Speaker $1")} · give a name`);
    line.element = h("button", {
      class: view.color(line) ? "line matched" : "line", onclick: () => view.player?.seek(line.start),
    }, h("small", {}, clock(line.start)), h("span", { dir: "auto" }, line.text));
    return [turn, line.element];
  });
}

export function followSpeech(line) {
  const old = $("panel").querySelector(".line.current"), now = line?.element ?? null;
  if (old === now) return;
  old?.classList.remove("current");
  now?.classList.add("current");
  if (!$("panel").matches(":hover")) now?.scrollIntoView({ block: "nearest" });
}

function file(view) {
  const { uri, kind, properties } = view.document;
  return h("dl", {}, [["uri", uri], ["kind", kind], ...Object.entries(properties)].map(([name, value]) =>
    [h("dt", {}, name), h("dd", {}, typeof value === "string" ? value : JSON.stringify(value))]));
}

export const PANELS = {
  Objects: objects, Transcript: transcript, Graph: drawGraph, Layers: drawLayers, File: file,
};
