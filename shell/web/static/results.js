// The answer to a search, as a grid of pictures or as a table.

import {
  $, address, api, box, counted, fileName, fill, h, label, opening, picture, where,
} from "./dom.js";

const EVERYTHING = "SELECT * WITHIN DOCUMENT";
const PLACE = ["uri", "doc.uri", "segment", "start", "end", "page", "score", "matches"];
const TOKEN = /("[^"]*"|'[^']*')|((?<=\[)[\p{L}\d_-]+)|((?<=[-<][>-]\()[\w|]+)|(\b[A-Z]{2,}\b)|[^]/gu;

const CARD = 240, GAP = 16, CAPTION = 40, ABOVE = 135, LATER = 24;

let found = null;
let asTable = false;
let decoding = Promise.resolve();

export const links = () => found?.pages.flatMap((page) => page.moments ?? []).map((x) => x.link) ?? [];

export async function search(q) {
  const mine = (found = { q: q || EVERYTHING, pages: [], count: 0 });
  document.body.classList.add("busy");
  $("more").hidden = true;
  nearEnd.unobserve($("more"));
  const page = await fetchPage(mine);
  if (found !== mine) return;
  document.body.classList.remove("busy");
  $("ran").hidden = !page;
  draw();
  if (!page) return;
  fill($("query"), highlighted(page.query));
  fill($("messages"),
    page.unknown.length ? h("p", { class: "notice" }, `Not understood: ${page.unknown.join(", ")}`) : "",
    page.notices.map((each) => h("p", { class: "notice" }, each)));
  $("download").href = address("rows", { q: page.query });
  $("view").hidden = !page.moments;
  const time = `${Math.max(1, Math.round(page.seconds * 1000))} ms`;
  const total = (text) => found === mine && fill($("total"), `${text} · ${time}`);
  total(page.more ? `over ${mine.count} results` : counted(mine.count, "result"));
  if (!page.more) return;
  // The first screen is painted before anything more is asked.
  await Promise.allSettled([...$("results").querySelectorAll("img")].map((each) => each.decode()));
  await new Promise((resolve) => requestAnimationFrame(() => setTimeout(resolve, 50)));
  if (found !== mine) return;
  watchEnd();
  api("count", { q: page.query }).then(({ rows }) => total(counted(rows, "result")), () => {});
}

// The first page is no larger than it has to be, since each result costs a look at its document.
function screenful() {
  const width = $("results").clientWidth + GAP, columns = Math.max(1, Math.floor(width / (CARD + GAP)));
  const rows = Math.ceil((innerHeight - ABOVE) / (0.75 * (width / columns - GAP) + CAPTION + GAP));
  return Math.min(200, columns * Math.max(2, rows));
}

async function fetchPage(mine) {
  try {
    const [q, limit] = mine.count ? [mine.pages[0].query, LATER] : [mine.q, screenful()];
    const page = await api("search", { q, limit, offset: mine.count, thumbnails: true });
    mine.pages.push(page);
    mine.count += page.rows.length;
    return page;
  } catch (error) {
    if (found === mine) fill($("messages"), h("pre", { class: "error" }, error.message));
  }
}

async function more() {
  const mine = found;
  if ($("more").hidden) return;
  $("more").hidden = true;
  const page = await fetchPage(mine);
  if (!page || found !== mine) return;
  append(page);
  watchEnd();
}

function draw() {
  const [first] = found.pages;
  fill($("view"), asTable ? "Grid" : "Table");
  if (!first) fill($("results"));
  else if (!found.count) {
    fill($("results"), h("p", { class: "empty" }, found.q === EVERYTHING
      ? "This database is empty. Add files with mddb ingest."
      : "Nothing matches. SELECT PARTIAL also finds places that hold part of a pattern."));
  } else {
    const head = h("thead", {}, h("tr", {}, first.columns.map((name) => h("th", {}, name))));
    fill($("results"), first.moments && !asTable
      ? h("div", { class: "grid", id: "rows" })
      : h("table", {}, head, h("tbody", { id: "rows" })));
    found.pages.forEach(append);
  }
}

function append(page) {
  const each = page.moments && !asTable ? card : line;
  $("rows").append(...page.rows.map((_, at) => each(page, at)));
  $("more").hidden = !page.more;
}

function watchEnd() {
  nearEnd.unobserve($("more"));
  nearEnd.observe($("more"));
}

function line(page, at) {
  const link = page.moments?.[at].link;
  return h("tr", {}, page.cells[at].map((cell, column) =>
    h("td", { class: typeof page.rows[at][column] === "number" && "number" },
      link && page.columns[column].endsWith("uri") ? h("a", { href: opening(link) }, cell) : cell)));
}

function card(page, at) {
  const moment = page.moments[at], cell = (name) => page.cells[at][page.columns.indexOf(name)];
  const said = moment.marks.map((each) => each.text).filter(Boolean).join(" … ").slice(0, 400);
  const others = page.columns.filter((name) => !PLACE.includes(name) && cell(name));
  return h("a", { class: "card", href: opening(moment.link) },
    frame(moment),
    h("div", { class: "about" },
      h("strong", { title: moment.uri }, fileName(moment.uri)),
      moment.marks.length || Number(cell("score")) < 1 ? h("small", { title: "Score" }, cell("score")) : "",
      said && h("q", { dir: "auto" }, said),
      others.map((name) => h("span", {}, h("small", {}, name), " ", cell(name)))));
}

function frame(moment) {
  const { uri, segment, kind, time, keyframe, marks, thumbnail } = moment;
  const badge = where(moment) && h("span", { class: "badge" }, where(moment));
  const blank = h("span", { class: "blank" }, { markup: "web page", paged: "pages" }[kind] ?? kind);
  const boxes = marks.filter((each) => each.box).map((x) => box(x.box, label(x), x.color));
  if (!thumbnail) {
    const bare = h("div", { class: "picture loaded" }, blank, h("div", { class: "boxes" }, boxes));
    return h("div", { class: "frame" }, bare, badge);
  }
  const image = h("img", { alt: marks.map(label).join(", ") });
  const shape = picture(image, time === keyframe && boxes);
  image.src = `data:image/jpeg;base64,${thumbnail}`;
  // The stored thumbnail stands in, without boxes, until the matched frame has been decoded.
  if (time !== keyframe) {
    decoding = decoding.then(async () => {
      await image.decode();
      if (!image.isConnected) return;
      const exact = h("img", { src: address("picture", { uri, segment, time, size: 480 }) });
      await exact.decode();
      shape.firstChild.replaceWith(Object.assign(exact, { alt: image.alt }));
      fill(shape.lastChild, boxes);
    }).catch(() => {});
  }
  return h("div", { class: "frame" }, shape, badge);
}

function highlighted(query) {
  return [...query.matchAll(TOKEN)].map(([text, ...groups]) => {
    const kind = ["string", "type", "relation", "keyword"][groups.findIndex(Boolean)];
    return kind ? h("span", { class: kind }, text) : text;
  });
}

const nearEnd = new IntersectionObserver(([entry]) => entry.isIntersecting && more());
$("more").addEventListener("click", more);
$("view").addEventListener("click", () => {
  asTable = !asTable;
  draw();
});
