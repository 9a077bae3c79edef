"use strict";
const PAGE = 50; // Records are drawn as they come into view, so that their number hardly matters.
const byId = (id) => document.getElementById(id);
const { systems, records } = JSON.parse(byId("data").textContent);
const traces = new WeakMap();
let listed = [];

function element(tag, className, ...children) {
  const made = document.createElement(tag);
  made.className = className;
  made.append(...children); // Strings become text, never markup.
  return made;
}

const sum = (values) => values.reduce((total, value) => total + value, 0);
const mean = (values) => (values.length ? sum(values) / values.length : Number.MAX_VALUE);
const faults = (record, kind) => sum(record.texts.map((text) => text[kind].length));
const score = (record, name) => mean(record.texts.map((text) => text.scores[name]).filter((value) => value !== undefined));

for (const [place, record] of records.entries()) {
  const runs = record.texts.flatMap((text) => text.runs);
  record.place = place;
  record.flagged = faults(record, "missing") + faults(record, "unsupported") + faults(record, "others");
  record.confidence = mean(runs.filter((run) => run.length > 2).map((run) => run[2]));
  record.words = [record.id, record.act, ...record.facts.flat(), runs.map((run) => run[0]).join("")].join(" ").toLowerCase();
}

const scoreNames = Object.keys(records[0].texts[0].scores);
const mainScore = scoreNames.includes("parent_f") ? "parent_f" : scoreNames[0];
const orders = {
  worst: (a, b) => b.flagged - a.flagged || score(a, mainScore) - score(b, mainScore) || a.confidence - b.confidence,
  confidence: (a, b) => a.confidence - b.confidence,
  file: (a, b) => a.place - b.place,
};
for (const name of scoreNames) {
  orders[name] = (a, b) => score(a, name) - score(b, name);
  byId("order").append(new Option(`lowest ${name} first`, name));
}

function drawRun([words, isUnsupported, ...trace]) {
  const span = element("span", isUnsupported ? "unsupported" : "", words);
  if (trace.length) {
    span.classList.add("token");
    span.style.setProperty("--doubt", 1 - trace[0]);
    span.tabIndex = 0;
    traces.set(span, trace);
  }
  return span;
}

function drawText(text, system) {
  const figures = ["bleu", mainScore].filter((name, place, all) => name in text.scores && all.indexOf(name) === place);
  const label = [...(systems.length > 1 ? [systems[system]] : []), ...figures.map((name) => `${name} ${text.scores[name]}`)];
  const marks = ["missing", "unsupported"].filter((kind) => text[kind].length);
  const verdict = marks.map((kind) => element("span", "fault", ` ${kind}: ${text[kind].join(", ")}.`));
  verdict.push(...text.others.map((reason) => element("span", "fault", ` ${reason}.`)));
  const words = element("p", "text", ...text.runs.map(drawRun));
  words.dir = "auto";
  return element("div", "", element("div", "note", label.join(" · "), ...verdict), words);
}

function drawRecord(record) {
  const missing = new Set(record.texts.flatMap((text) => text.missing));
  const facts = record.facts.map(([key, value, subject]) => {
    const fact = element("span", missing.has(key) ? "fact missing" : "fact", subject && `${subject} `, element("b", "", key), value);
    fact.dataset.key = key;
    return fact;
  });
  const texts = record.texts.map(drawText);
  if (record.references.length) {
    const summary = element("summary", "", `References (${record.references.length})`);
    texts.push(element("details", "note", summary, ...record.references.map((text) => element("div", "", text))));
  }
  const source = element("div", "", element("div", "note", `${record.id} ${record.act}`), ...facts);
  return element("div", "record", source, element("div", "", ...texts));
}

function drawMore() {
  const drawn = byId("records").childElementCount;
  byId("records").append(...listed.slice(drawn, drawn + PAGE).map(drawRecord));
  byId("more").hidden = drawn + PAGE >= listed.length;
}

function list() {
  const show = byId("show").value;
  const wanted = byId("find").value.toLowerCase().split(/\s+/);
  const isShown = (record) => show === "all" || (show === "flagged" ? record.flagged : faults(record, show));
  listed = records.filter((record) => isShown(record) && wanted.every((word) => record.words.includes(word)));
  listed.sort(orders[byId("order").value]);
  byId("count").textContent = `${listed.length.toLocaleString("en")} of ${records.length.toLocaleString("en")}`;
  byId("records").replaceChildren();
  drawMore();
}

function explain({ target }) {
  const trace = traces.get(target);
  for (const fact of document.querySelectorAll(".source")) fact.classList.remove("source");
  byId("tip").hidden = !trace;
  if (!trace) return;
  const names = ["support", "model's confidence", "probability", "attention score", "base probability", "source field", "tag"];
  byId("tip").textContent = names.flatMap((name, place) => (trace[place] === null ? [] : `${name}: ${trace[place]}`)).join("\n");
  for (const fact of target.closest(".record").querySelectorAll(".fact")) fact.classList.toggle("source", fact.dataset.key === trace[5]);
  const box = target.getBoundingClientRect();
  const left = Math.min(box.left, innerWidth - byId("tip").offsetWidth - 24);
  Object.assign(byId("tip").style, { left: `${left + scrollX}px`, top: `${box.bottom + scrollY + 6}px` });
}

for (const id of ["find", "show", "order"]) byId(id).addEventListener("input", list);
for (const event of ["mouseover", "focusin"]) document.addEventListener(event, explain);
byId("more").addEventListener("click", drawMore);
new IntersectionObserver(([button]) => button.isIntersecting && drawMore()).observe(byId("more"));
list();
