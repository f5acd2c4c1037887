// The page's inputs, and its requests. Text only ever enters the document as text nodes.

import { createDrawing, createElement, isDoubtful } from "./drawing.js";

const MAX_DRAWN_SENTENCES = 20;
const MAX_EXPLAIN_LENGTH = 20000;
const getElement = (id) => document.getElementById(id);

async function fetchJson(path, options) {
  const response = await fetch(path, options);
  const result = await response.json();
  if (!response.ok) throw new Error(result.error);
  return result;
}

function parseGlossary() {
  const entries = getElement("glossary").value.split("\n").map((line) => line.match(/^(.*?\S)\s*[=\t]\s*(\S.*)$/));
  return Object.fromEntries(entries.filter(Boolean).map(([, term, translation]) => [term, translation]));
}

function getCommonFields() {
  const [source, target] = getElement("pair").value.split(" ");
  return { source, target, glossary: JSON.stringify(parseGlossary()), api_key: getElement("key").value };
}

// Wraps a task so that starting it cancels its previous run, whose result is then never shown.
function withCancellation(task, onError) {
  let controller;
  return async (...args) => {
    controller?.abort();
    const { signal } = (controller = new AbortController());
    try {
      const render = await task(signal, ...args);
      if (signal.aborted) return;
      getElement("error").textContent = "";
      render();
    } catch (error) {
      if (signal.aborted) return;
      onError();
      getElement("error").textContent = error.message;
    }
  };
}

function showTranslation(text, explanation, milliseconds) {
  const { sentences = [], links = [] } = explanation ?? {};
  const characters = [...text];
  const parts = [];
  let offset = 0;
  for (const { target } of sentences.filter(isDoubtful)) {
    parts.push(characters.slice(offset, target.start).join(""), createElement("span", "doubtful", target.text));
    offset = target.end;
  }
  getElement("target").replaceChildren(...parts, characters.slice(offset).join(""));
  getElement("time").textContent = milliseconds ? `${milliseconds.toFixed(1)} ms` : "";

  const getLinksWithin = ({ start, end }) =>
    links.filter((link) => start <= link.target.start && link.target.start < end);
  const drawings = sentences
    .slice(0, MAX_DRAWN_SENTENCES)
    .map((sentence) => createDrawing(sentence, getLinksWithin(sentence.target)));
  getElement("drawings").replaceChildren(...drawings.map(([figure]) => figure));
  getElement("hint").hidden = !drawings.length;
  for (const [, drawLines] of drawings) drawLines();
}

const translate = withCancellation(
  async (signal) => {
    const q = getElement("source").value;
    if (!q) return () => showTranslation("");
    const hasLinks = !settings.pairsWithoutLinks.some((pair) => pair.join(" ") === getElement("pair").value);
    const body = JSON.stringify({ ...getCommonFields(), q, explain: hasLinks && q.length <= MAX_EXPLAIN_LENGTH });
    const headers = { "Content-Type": "application/json" };
    const startTime = performance.now();
    const result = await fetchJson("translate", { method: "POST", headers, body, signal });
    const milliseconds = performance.now() - startTime;
    return () => showTranslation(result.translatedText, result.explanation, milliseconds);
  },
  () => showTranslation(""),
);

const translateFile = withCancellation(
  async (signal, file) => {
    getElement("download").replaceChildren(`Translating ${file.name}…`);
    const body = new FormData();
    for (const [name, value] of Object.entries({ ...getCommonFields(), file })) body.append(name, value);
    body.append("columns", getElement("columns").value);
    const result = await fetchJson("translate_file", { method: "POST", body, signal });
    const link = createElement("a", "", `Download the translation of ${file.name}`);
    link.href = `download_file/${result.translatedFileUrl.split("/").at(-1)}`;
    return () => getElement("download").replaceChildren(link);
  },
  () => getElement("download").replaceChildren(),
);

const [languages, settings] = await Promise.all([fetchJson("languages"), fetchJson("frontend/settings")]);
const names = new Map(languages.map(({ code, name }) => [code, name]));
for (const { code, name, targets } of languages) {
  for (const target of targets) {
    getElement("pair").add(new Option(`${name} → ${names.get(target)}`, `${code} ${target}`));
  }
}
getElement("key-label").hidden = !settings.keyRequired;
getElement("file").accept = settings.supportedFilesFormat.join();

for (const id of ["source", "pair", "glossary", "key"]) getElement(id).addEventListener("input", translate);
getElement("file").addEventListener("change", ({ target }) => {
  if (target.files.length) translateFile(target.files[0]);
  target.value = "";
});
for (const type of ["dragover", "dragleave", "drop"]) {
  document.addEventListener(type, (event) => {
    if (!event.dataTransfer.types.includes("Files")) return;
    event.preventDefault();
    document.body.classList.toggle("dropping", type === "dragover");
    if (type === "drop") translateFile(event.dataTransfer.files[0]);
  });
}
translate();
