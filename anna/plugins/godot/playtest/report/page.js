"use strict";
const byId = (id) => document.getElementById(id);
const all = (selector) => [...document.querySelectorAll(selector)];
const { scales, courses } = JSON.parse(byId("data").textContent);
const [map, pane, cut] = ["map", "window", "cut"].map(byId);
const { width, height } = map.viewBox.baseVal;
const leaders = all(".leader");
const markers = all(".marker").map((node, n) => ({
  node,
  leader: leaders[n],
  place: JSON.parse(node.dataset.place),
  spots: JSON.parse(node.dataset.spots),
}));
const MOST_ZOOM = 16;
let zoom = 1;
let scale = 1; // pixels to a unit of the map
let chosen = null;

// Markers keep their size, so each scale has its own layout of them, which holds for all larger scales.
function layOut() {
  const fit = Math.min((pane.offsetWidth - 3) / width, (pane.offsetHeight - 3) / height);
  scale = Math.max(fit, 0.05) * zoom;
  const layout = Math.max(0, scales.findLastIndex((each) => each <= scale));
  map.style.width = `${width * scale}px`;
  map.style.height = `${height * scale}px`;
  map.style.setProperty("--k", 1 / Math.max(scale, scales[0]));
  for (const { node, leader, place, spots } of markers) {
    const spot = spots[layout] ?? place;
    node.setAttribute("transform", `translate(${spot})`);
    node.classList.toggle("off", !spots[layout] && node.dataset.for !== chosen?.id);
    leader.setAttribute("d", `M${place} ${spot}`);
  }
  pane.classList.toggle("zoomed", zoom > 1);
  byId("out").ariaDisabled = zoom <= 1;
  byId("in").ariaDisabled = zoom >= MOST_ZOOM;
}

function centre([x, y]) {
  pane.scrollTo(x * scale - pane.clientWidth / 2, y * scale - pane.clientHeight / 2);
}

function zoomBy(factor) {
  const [outer, inner] = [pane, map].map((each) => each.getBoundingClientRect());
  const middle = [outer.x + pane.clientWidth / 2 - inner.x, outer.y + pane.clientHeight / 2 - inner.y];
  const kept = (zoom === 1 && courses[chosen?.id]?.at) || middle.map((each) => each / scale);
  zoom = Math.min(Math.max(zoom * factor, 1), MOST_ZOOM);
  layOut();
  centre(kept);
}

function routeOf(id) {
  if (!courses[id]?.route) return "";
  const [other, shared, own] = courses[id].route;
  return routeOf(other).slice(0, shared) + own;
}

function showHeights() {
  all(".layer").forEach((layer, n) => layer.classList.toggle("off", n !== cut.selectedIndex));
  for (const { node, leader } of markers) {
    const isAbove = cut.selectedIndex > 0 && Number(node.dataset.height) > Number(cut.value);
    for (const each of [node, leader, ...all(`.extent[data-for="${node.dataset.for}"]`)]) {
      each.classList.toggle("above", isAbove);
    }
  }
}

function choose(entry) {
  chosen = entry;
  for (const other of all(".entry[open]")) other.open = other === entry;
  const course = courses[entry?.id] ?? {};
  const route = routeOf(entry?.id);
  const ends = route.split("M").slice(1).map((piece) => `M${piece.split(" ").at(-1)}h0`);
  byId("route").setAttribute("d", route);
  byId("casing").setAttribute("d", route);
  byId("ends").setAttribute("d", ends.join(""));
  byId("gap").setAttribute("d", course.closest && course.at ? `M${course.closest} ${course.at}` : "");
  for (const name of ["closest", "astray"]) {
    byId(name).classList.toggle("off", !course[name]);
    if (!course[name]) continue;
    const share = course[name][0] / width;
    byId(name).setAttribute("transform", `translate(${course[name]})`);
    byId(name).style.textAnchor = share < 0.15 ? "start" : share > 0.85 ? "end" : "middle";
  }
  for (const node of all("[data-for]")) node.classList.toggle("chosen", node.dataset.for === entry?.id);
  map.classList.toggle("has-choice", Boolean(route));
  layOut();
  if (course.at) centre(course.at);
  history.replaceState(null, "", entry ? `#${entry.id}` : location.href.split("#")[0]);
}

function reveal(entry) {
  if (!entry?.matches(".entry")) return;
  entry.closest(".kind")?.setAttribute("open", "");
  entry.open = true;
  choose(entry);
  entry.querySelector("summary").focus({ preventScroll: true });
  entry.scrollIntoView({ block: "nearest" });
}

async function copy(button) {
  const code = button.previousElementSibling;
  getSelection().selectAllChildren(code);
  try {
    await navigator.clipboard.writeText(code.textContent);
    button.textContent = "Copied";
  } catch {
    button.textContent = document.execCommand("copy") ? "Copied" : "Selected";
  }
  setTimeout(() => (button.textContent = "Copy"), 1500);
}

for (const entry of all(".entry")) {
  entry.addEventListener("toggle", () => {
    if (entry.open !== (entry === chosen)) choose(entry.open ? entry : null);
  });
}
for (const button of all(".command button")) button.addEventListener("click", () => copy(button));
map.addEventListener("click", ({ target }) => reveal(byId(target.closest("[data-for]")?.dataset.for)));
pane.addEventListener("pointermove", ({ buttons, pointerType, movementX, movementY, target }) => {
  if (buttons === 1 && pointerType === "mouse" && target !== pane) pane.scrollBy(-movementX, -movementY);
});
pane.addEventListener("keydown", ({ key, ctrlKey, metaKey }) => {
  const factor = { "+": 2, "=": 2, "-": 0.5 }[key];
  if (factor && !ctrlKey && !metaKey) zoomBy(factor);
});
byId("in").addEventListener("click", () => zoomBy(2));
byId("out").addEventListener("click", () => zoomBy(0.5));
cut?.addEventListener("change", showHeights);
addEventListener("keydown", ({ key }) => key === "Escape" && choose(null));
addEventListener("hashchange", () => reveal(byId(location.hash.slice(1))));
new ResizeObserver(layOut).observe(pane, { box: "border-box" });
layOut();
reveal(byId(location.hash.slice(1)));
