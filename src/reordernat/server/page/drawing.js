// One sentence as three rows of words, with the links between them.

const MIN_CONFIDENCE = 0.6;
const SVG_NAMESPACE = "http://www.w3.org/2000/svg";
const ROW_CLASSES = ["source", "pseudo", "target"];

export const isDoubtful = (sentence) => sentence.confidence < MIN_CONFIDENCE || sentence.repaired;

export function createElement(tag, className, ...children) {
  const element = document.createElement(tag);
  element.className = className;
  element.append(...children);
  return element;
}

// Returns the three rows. A word's `key` is the offset of its source word, and `parent` its counterpart one row up.
function buildRows(sentence, links) {
  const pseudo = [];
  const target = links.map((link) => {
    const key = link.source ? link.source.start : `null ${link.target.start}`;
    if (pseudo.at(-1)?.key !== key) pseudo.push({ text: link.source?.text ?? "∅", key });
    return { text: link.target.text, key, parent: pseudo.at(-1) };
  });

  // Offsets count code points, whereas a string's own indices count UTF-16 units.
  const characters = [...sentence.source.text];
  const splitWords = (start, end) => characters.slice(start, end).join("").split(/\s+/).filter(Boolean);
  const linkedWords = new Map(links.filter((link) => link.source).map((link) => [link.source.start, link.source]));
  const source = [];
  let offset = 0;
  for (const word of [...linkedWords.values()].sort((a, b) => a.start - b.start)) {
    source.push(...splitWords(offset, word.start - sentence.source.start).map((text) => ({ text })));
    source.push({ text: word.text, key: word.start });
    offset = Math.max(offset, word.end - sentence.source.start);
  }
  source.push(...splitWords(offset).map((text) => ({ text })));
  for (const word of pseudo) word.parent = source.find((other) => other.key === word.key);
  return [source, pseudo, target];
}

function buildCurve(from, to) {
  const getCenterX = (node) => node.offsetLeft + node.offsetWidth / 2;
  const [top, bottom] = [from.offsetTop + from.offsetHeight, to.offsetTop];
  const centerY = (top + bottom) / 2;
  const [fromX, toX] = [getCenterX(from), getCenterX(to)];
  return `M${fromX},${top} C${fromX},${centerY} ${toX},${centerY} ${toX},${bottom}`;
}

function addArrowKeyNavigation(figure, rows) {
  figure.addEventListener("keydown", (event) => {
    const direction = { ArrowLeft: [0, -1], ArrowRight: [0, 1], ArrowUp: [-1, 0], ArrowDown: [1, 0] }[event.key];
    const row = rows.findIndex((words) => words.some((word) => word.node === event.target));
    if (!direction || row < 0) return;
    event.preventDefault();
    const column = rows[row].findIndex((word) => word.node === event.target);
    const words = rows[row + direction[0]] ?? [];
    const key = rows[row][column].key;
    const counterpart = direction[0] && key !== undefined && words.find((word) => word.key === key);
    const next = counterpart || words[Math.min(column + direction[1], words.length - 1)];
    if (!next) return;
    event.target.tabIndex = -1;
    next.node.tabIndex = 0;
    next.node.focus();
  });
}

// Returns the figure, and a function that draws its lines once it is in the document.
export function createDrawing(sentence, links) {
  const rows = buildRows(sentence, links);
  const words = rows.flat();
  const svg = document.createElementNS(SVG_NAMESPACE, "svg");
  svg.setAttribute("aria-hidden", "true");

  const findFocusedWord = () => words.find((word) => word.node === document.activeElement);
  function highlight(selectedWord) {
    for (const word of words) {
      const isHighlighted = word === selectedWord || (selectedWord?.key !== undefined && word.key === selectedWord.key);
      for (const node of [word.node, word.line]) node?.classList.toggle("highlighted", isHighlighted);
    }
  }
  for (const word of words) {
    word.node = createElement("bdi", "word", word.text);
    word.node.tabIndex = word === words[0] ? 0 : -1;
    for (const event of ["pointerenter", "focus"]) word.node.addEventListener(event, () => highlight(word));
    word.node.addEventListener("pointerleave", () => highlight(findFocusedWord()));
    word.node.addEventListener("blur", () => highlight());
    if (word.parent) word.line = svg.appendChild(document.createElementNS(SVG_NAMESPACE, "path"));
  }

  const createRow = (row, index) => createElement("div", `row ${ROW_CLASSES[index]}`, ...row.map((word) => word.node));
  const warning = sentence.repaired ? "Doubtful: repaired. " : isDoubtful(sentence) ? "Doubtful. " : "";
  const figure = createElement(
    "figure",
    isDoubtful(sentence) ? "doubtful" : "",
    createElement("div", "rows", svg, ...rows.map(createRow)),
    createElement("figcaption", "", `${warning}Confidence ${Math.round(100 * sentence.confidence)}%`),
  );
  addArrowKeyNavigation(figure, rows);
  return [figure, () => words.forEach((word) => word.line?.setAttribute("d", buildCurve(word.parent.node, word.node)))];
}
