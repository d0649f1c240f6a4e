// One document at one place: its picture or player, its shots or pages, and what is known of it.

import {
  $, address, api, asking, box, clock, fileName, fill, h, hash, label, opening, percent, picture,
  where,
} from "./dom.js";
import { PANELS, followSpeech } from "./panels.js";
import { Player } from "./player.js";
import { links } from "./results.js";

const dialog = $("viewer");
const KINDS = { shot: "video", audio: "audio" };
let view = null;
let tab = "Objects";

const trouble = (error) => fill($("trouble"), error && h("pre", { class: "error" }, error.message));
const covers = (each, time) => (each.start ?? -Infinity) <= time && time < (each.end ?? Infinity);

export async function show(state) {
  const isKept = view && state.toString() === view.state.toString();
  if (isKept) return;
  view?.player?.stop();
  view = null;
  if (!state.has("uri")) return dialog.close();
  const mine = (view = new View(state));
  for (const id of ["stage", "controls", "strip", "tabs", "panel", "trouble", "where"]) fill($(id));
  fill($("title"), fileName(mine.uri)).title = mine.uri;
  for (const [id, by] of [["previous", -1], ["next", 1]]) $(id).disabled = !neighbour(by);
  if (!dialog.open) dialog.showModal();
  await mine.open().catch(trouble);
}

class View {
  constructor(state) {
    this.state = state;
    this.uri = state.get("uri");
    this.marks = new Map(state.getAll("mark").map((x) => [x.slice(7), `#${x.slice(0, 6)}`]));
    this.nodes = [];
  }

  async open() {
    const { state } = this, number = (name) => (state.has(name) ? Number(state.get(name)) : null);
    this.document = await api("document", { uri: this.uri });
    if (view !== this) return;
    const { segments, kind } = this.document;
    this.home = segments.find((each) => each.id === state.get("segment"));
    this.match = { start: number("start"), end: number("end") };
    await this.go(this.home ?? (kind === "markup" ? undefined : segments[0]), this.match);
  }

  // A web page's media are films and photos of their own, whose segments' ids begin alike.
  mediumOf(segment) {
    return this.document.kind === "markup" ? segment?.id.split("#")[0] : "";
  }

  async go(segment, { start, end } = {}) {
    const { segments, kind, properties } = this.document, medium = this.mediumOf(segment);
    const place = { uri: this.uri, segment: segment?.id };
    this.parts = segments.filter((each) => this.mediumOf(each) === medium);
    if (["video", "audio"].includes(medium ? KINDS[segment.kind] : kind)) {
      if (!this.player || medium !== this.medium) {
        const duration = (!medium && properties.duration) || this.parts.at(-1)?.end || 0;
        this.startPlayer(place, duration, segment?.pictured);
      }
      this.player.seek(start ?? segment?.start ?? 0, end ?? Infinity);
    } else {
      this.stopPlayer();
      if (kind !== "markup" || segment) this.showStill(place, segment);
    }
    this.medium = medium;
    await this.enter(segment);
  }

  stopPlayer() {
    this.player?.stop();
    this.player = null;
    fill($("controls"));
  }

  showStill(place, segment) {
    const image = h("img", { alt: "", src: segment?.pictured && address("thumbnail", place) });
    const sharp = h("img", { src: address("picture", { ...place, size: 2000 }) });
    const shape = picture(image);
    shape.classList.add("still");
    shape.addEventListener("click", ({ offsetX, offsetY }) => {
      const { clientWidth, clientHeight } = $("stage"), before = shape.clientWidth;
      shape.classList.toggle("zoomed");
      const scale = shape.clientWidth / before;
      $("stage").scrollTo(offsetX * scale - clientWidth / 2, offsetY * scale - clientHeight / 2);
    });
    fill($("stage"), shape);
    sharp.decode().then(() => (image.src = sharp.src), () => {
      shape.classList.add("loaded");
      api("picture", place).catch((error) => shape.isConnected && trouble(error));
    });
  }

  startPlayer(place, duration, pictured) {
    this.stopPlayer();
    const player = (this.player = new Player(place, duration, trouble)), { video } = player;
    const caption = h("p", { class: "caption", dir: "auto" });
    const toggle = h("button", { class: "primary", id: "play", onclick: () => player.toggle() });
    const time = h("span", { id: "time" });
    const stretch = ({ start, end }, kind) => start != null && h("i", {
      class: kind,
      style: { left: percent(start / duration), width: percent(((end ?? duration) - start) / duration) },
    });
    const slider = h("input", {
      type: "range", min: 0, max: duration, step: "any", "aria-label": "Time",
      oninput: () => (slider.isHeld = true),
      onchange: () => {
        slider.isHeld = false;
        player.seek(Math.min(Number(slider.value), duration - 0.1));
      },
    });
    const mute = h("button", { class: "quiet", onclick: () => (video.muted = !video.muted) });
    video.addEventListener("click", () => player.toggle());
    const shape = picture(video), poster = h("img", { src: pictured && address("thumbnail", place) });
    poster.decode().then(() => {
      video.poster = poster.src;
      shape.style.setProperty("--ratio", poster.naturalWidth / poster.naturalHeight);
      shape.classList.add("loaded");
    }, () => {});
    video.addEventListener("playing", () => video.removeAttribute("poster"));
    fill($("stage"), shape, caption);
    fill($("controls"), toggle, time,
      h("div", { class: "timeline" },
        this.parts.map((each) => stretch(each, "shot")),
        this.speech().map((each) => stretch(each, "speech")),
        this.marks.size ? stretch(this.match, "match") : "",
        slider),
      mute);
    const say = (element, text) => element.textContent === text || fill(element, text);
    const tick = () => {
      if (view?.player !== player) return;
      player.watch();
      const now = player.time, shot = this.parts.find((each) => covers(each, now + 0.001));
      if (shot && shot !== this.segment) this.enter(shot).catch(trouble);
      if (!slider.isHeld) slider.value = now;
      say(toggle, player.isLoading ? "Wait" : video.paused ? "Play" : "Pause");
      say(mute, video.muted ? "Unmute" : "Mute");
      say(time, `${clock(now)} / ${clock(duration)}`);
      const line = this.speech().findLast((each) => covers(each, now));
      say(caption, line?.text ?? "");
      followSpeech(line);
      this.drawBoxes();
      requestAnimationFrame(tick);
    };
    requestAnimationFrame(tick);
  }

  speech() {
    const { kind, transcript } = this.document;
    if (kind !== "markup") return transcript;
    return transcript.filter((each) => each.unit.startsWith(`${this.mediumOf(this.parts[0])}#`));
  }

  async enter(segment) {
    Object.assign(this, { segment, nodes: [], drawn: null, pointed: null });
    fill($("where"), segment && where(segment));
    this.drawStrip();
    const found = await api("segment", { uri: this.uri, segment: segment?.id });
    if (view !== this || this.segment !== segment) return;
    Object.assign(this, found, { nodes: found.graph.nodes });
    if (this.document.kind === "markup" && !segment) this.showText();
    this.drawBoxes();
    // Playing on must not take a form from under the user's hands.
    if (!$("panel").querySelector("form")) this.drawPanel();
  }

  // A web page is never run, only read out.
  showText() {
    const blocks = this.nodes.filter((each) => each.text && !each.segment && each.unit !== "file");
    fill($("stage"), h("article", {}, blocks.map((each) =>
      h(/Title|Heading/.test(each.type) ? "h3" : "p", { dir: "auto", class: this.color(each) && "matched" },
        each.text))));
    $("stage").querySelector(".matched")?.scrollIntoView({ block: "center" });
  }

  drawStrip() {
    const { segments, kind } = this.document, all = kind === "markup" ? [undefined, ...segments] : segments;
    if (!$("strip").children.length && all.length > 1) {
      fill($("strip"), all.map((each) => h("button", { onclick: () => this.go(each).catch(trouble) },
        each?.pictured && h("img", {
          loading: "lazy", alt: "", src: address("thumbnail", { uri: this.uri, segment: each.id }),
        }),
        h("small", {}, !each ? "Text" : each.page ?? (each.start == null ? "" : clock(each.start))))));
    }
    [...$("strip").children].forEach((each, at) => each.classList.toggle("current", all[at] === this.segment));
    $("strip").querySelector(".current")?.scrollIntoView({ inline: "center", block: "nearest" });
  }

  // The colour of a node that matched. Ids recur from one segment to the next.
  color(node) {
    const isHere = node.start != null && !node.track
      ? node.start < this.match.end && node.end > this.match.start
      : this.segment === this.home || !this.home;
    return isHere ? this.marks.get(node.id) : undefined;
  }

  point(node) {
    this.pointed = node;
    this.drawBoxes();
  }

  drawBoxes() {
    const now = this.player?.time, layer = $("stage").querySelector(".boxes");
    const at = ({ box, track, ...span }) => now == null ? box
      : covers(span, now + 0.001) && (track?.findLast((row) => row[0] <= now + 0.001)?.slice(1) ?? box);
    const shown = this.nodes
      .filter((each) => this.showsAll || this.color(each) || each === this.pointed)
      .map((each) => [at(each), label(each), each === this.pointed ? "#fff" : this.color(each) ?? "#c9d1dc"])
      .filter(([sides]) => sides);
    const drawn = JSON.stringify(shown);
    if (layer && drawn !== this.drawn) fill(layer, shown.map((each) => box(...each)));
    this.drawn = drawn;
  }

  drawPanel() {
    const names = Object.keys(PANELS).filter((name) => name !== "Transcript" || this.speech().length);
    const name = names.includes(tab) ? tab : names[0];
    fill($("tabs"), names.map((each) => h("button", {
      role: "tab", "aria-selected": String(each === name),
      onclick: () => {
        tab = each;
        this.drawPanel();
      },
    }, each)));
    const { scrollTop } = $("panel"), isSame = $("panel").dataset.name === name;
    fill($("panel"), PANELS[name](this)).dataset.name = name;
    $("panel").scrollTop = isSame ? scrollTop : 0;
  }

  async correct(node, changes) {
    const body = JSON.stringify({ uri: this.uri, unit: node.unit, id: node.id, ...changes });
    await api("object", {}, { method: "POST", headers: { "Content-Type": "application/json" }, body });
    this.document.transcript = (await api("document", { uri: this.uri })).transcript;
    dispatchEvent(new Event("corrected"));
    if (view !== this) return;
    fill($("panel"));
    await this.enter(this.segment);
  }
}

function neighbour(by) {
  const state = hash(), all = links();
  state.delete("q");
  const at = all.findIndex((each) => new URLSearchParams(each).toString() === state.toString());
  return at < 0 ? undefined : all[at + by];
}

function step(by) {
  if (neighbour(by)) location.replace(opening(neighbour(by)));
}

$("previous").addEventListener("click", () => step(-1));
$("next").addEventListener("click", () => step(1));
$("close").addEventListener("click", () => dialog.close());
$("similar").addEventListener("click", () =>
  api("similar", { uri: view.uri, segment: view.segment?.id })
    .then(({ query }) => (location.hash = asking(query)), trouble));
dialog.addEventListener("click", (event) => event.target === dialog && dialog.close());
dialog.addEventListener("close", () => {
  if (!hash().has("uri") || dialog.open) return;
  history.pushState(null, "", hash().has("q") ? asking(hash().get("q")) : "#");
  show(hash());
});
dialog.addEventListener("keydown", (event) => {
  if (event.target.matches("input") || event.altKey || event.metaKey) return;
  if (event.key === "ArrowLeft" || event.key === "ArrowRight") step(event.key === "ArrowLeft" ? -1 : 1);
  if (event.key === " " && !event.target.matches("button")) view.player?.toggle();
});
