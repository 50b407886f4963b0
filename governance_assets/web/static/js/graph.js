// Draws the edges of a `.graph` between its rows, and fits it to its frame.
const [HEAD, LOOP] = [7, 26];
// On a phone nearly every picture scrolls, so shrinking it gains little.
const SMALLEST_READABLE = innerWidth < 700 ? 0.85 : 0.6;
const WIDTHS = [260, 230, 200, 170];
const graph = document.querySelector(".graph");
const canvas = graph.querySelector(".canvas");
const edges = JSON.parse(canvas.dataset.edges);

function bounds(id) {
  const [own, whole] = [document.getElementById(id), canvas].map((one) => one.getBoundingClientRect());
  const zoom = whole.width / canvas.offsetWidth;
  const [left, right, top, height] = [own.left - whole.left, own.right - whole.left, own.top - whole.top, own.height].map((one) => one / zoom);
  // An edge meets a tall row at its name.
  return { left, right, y: top + Math.min(height / 2, 18) };
}

function curve(from, to) {
  const middle = (from.right + to.left) / 2;
  return `C${middle},${from.y} ${middle},${to.y} ${to.left},${to.y}`;
}

/** The line and its head. An edge within a layer, or against the flow, arrives from the right. */
function shapes(start, lanes, end) {
  if (start.right < end.left) {
    const stops = [start, ...lanes, { ...end, left: end.left - HEAD }];
    const line = stops.slice(1).map((stop, at) => curve(stops[at], stop) + (at < lanes.length ? `H${stop.right}` : ""));
    return [`M${start.right},${start.y}${line.join("")}`, `M${end.left},${end.y}l${-HEAD},-3.5v7z`];
  }
  const [x, way] = start.left > end.right ? [start.left, -1] : [start.right, 1];
  const line = `M${x},${start.y}C${x + way * LOOP},${start.y} ${end.right + LOOP},${end.y} ${end.right + HEAD},${end.y}`;
  return [line, `M${end.right},${end.y}l${HEAD},-3.5v7z`];
}

function element(name, attributes) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", name);
  for (const [key, value] of Object.entries(attributes)) made.setAttribute(key, value);
  return made;
}

const tallest = parseFloat(getComputedStyle(graph).maxHeight);
const scale = () => Math.min(1, (graph.offsetWidth - 2) / canvas.offsetWidth, (tallest - 2) / canvas.offsetHeight);
const widen = (pixels) => canvas.style.setProperty("--box", `${pixels}px`);
// Wider boxes are lower. The width that shows the picture largest is kept, and of equals the widest.
const [{ pixels, fit }] = WIDTHS.map((pixels) => (widen(pixels), { pixels, fit: scale() })).sort((a, b) => b.fit - a.fit);
widen(pixels);

for (const edge of edges) edge.drawn = element("g", { class: edge.classes });
canvas.querySelector("svg").append(...edges.map((edge) => edge.drawn).reverse());

/** Borders stay a pixel wide at any zoom, so the rows shift, and the edges are drawn again. */
function zoomTo(zoom) {
  canvas.style.zoom = zoom;
  const drawn = edges.map((edge) => shapes(bounds(edge.from), edge.through.map(bounds), bounds(edge.to)));
  drawn.forEach(([line, head], at) => edges[at].drawn.replaceChildren(element("path", { d: line }), element("path", { class: "head", d: head })));
}

/** The largest zoom that shows it all. For the same reason, that is a little under `fit`. */
function fitting(least) {
  let zoom = fit;
  for (; zoom > least; zoom *= 0.98) {
    canvas.style.zoom = zoom;
    if (graph.scrollWidth <= graph.clientWidth && graph.scrollHeight <= graph.clientHeight) break;
  }
  return Math.max(least, zoom);
}

/** Pointing at a row lights all that it comes from and goes into. */
function light(id) {
  const lit = new Set();
  for (const [near, far] of [["from", "to"], ["to", "from"]]) {
    const reached = new Set([id]);
    for (const row of reached) for (const edge of edges) if (edge[near] === row) lit.add(edge) && reached.add(edge[far]);
  }
  for (const edge of edges) edge.drawn.classList.toggle("lit", lit.has(edge));
  canvas.classList.toggle("has-lit", lit.size > 0);
}
for (const type of ["mouseover", "focusin"]) graph.addEventListener(type, ({ target }) => light(target.closest("[id^=part-]")?.id));
graph.addEventListener("mouseleave", () => light());

zoomTo(fitting(SMALLEST_READABLE));
canvas.classList.add("placed");

const chosen = canvas.querySelector("li.current") ?? canvas.querySelector(".current") ?? canvas;
const [focus, frame] = [chosen, graph].map((one) => one.getBoundingClientRect());
// A column's whole path is shown, if the frame is high enough.
const path = [...canvas.querySelectorAll("li.on-path")].map((one) => one.getBoundingClientRect());
const [top, bottom] = [Math.min(focus.top, ...path.map((one) => one.top)), Math.max(focus.bottom, ...path.map((one) => one.bottom))];
const middle = bottom - top <= frame.height ? (top + bottom) / 2 : focus.y + Math.min(focus.height, frame.height) / 2;
graph.scrollBy(focus.x + focus.width / 2 - frame.x - frame.width / 2, middle - frame.y - frame.height / 2);
for (const button of document.querySelectorAll("[data-zoom]")) {
  const { zoom } = button.dataset;
  button.addEventListener("click", () => zoomTo(zoom === "fit" ? fitting(0.02) : Math.min(2, Math.max(0.1, canvas.style.zoom * zoom))));
}
