"use strict";
const byId = (id) => document.getElementById(id);
const data = JSON.parse(byId("data").textContent);
const canvas = byId("picture"), pen = canvas.getContext("2d"), tip = byId("tip");
const [sources, targets] = data.ends, idColumn = data.columns.indexOf("id");
const largestFirst = data.rows.map((_, v) => v).sort((u, v) => data.radii[v] - data.radii[u]);
const haystacks = data.rows.map((row) => row.join("\n").toLowerCase());
const MOST_NAMES = 60, MOST_ARROWS = 3000, PANEL = 230;

// The origin is at (x, y) on the screen, and a unit is `unit * zoom` pixels.
const view = { x: 0, y: 0, zoom: 1, unit: 1 };
let hovered = -1, matches = null, visited = -1, grip = null, isDue = false;

function place(v) {
  const [x, y] = data.points[v], scale = view.unit * view.zoom;
  // Circles grow more slowly than distances, so zooming pulls a crowd apart.
  const radius = Math.max(1.5, data.radii[v] * view.unit * view.zoom ** 0.35);
  return [view.x + x * scale, view.y - y * scale, radius];
}

function paintEdges(places, edges, color, alpha) {
  Object.assign(pen, { strokeStyle: color, fillStyle: color, globalAlpha: alpha });
  for (const edge of edges) {
    const [x1, y1] = places[sources[edge]], [x2, y2, radius] = places[targets[edge]];
    const length = Math.hypot(x2 - x1, y2 - y1);
    if (!length) continue;
    pen.lineWidth = data.widths[edge];
    pen.beginPath(), pen.moveTo(x1, y1), pen.lineTo(x2, y2), pen.stroke();
    if (!data.directed || edges.length > MOST_ARROWS) continue;
    const dx = (x2 - x1) / length, dy = (y2 - y1) / length;
    const x = x2 - dx * radius, y = y2 - dy * radius;
    pen.beginPath(), pen.moveTo(x, y);
    for (const side of [3, -3]) pen.lineTo(x - 9 * dx + side * dy, y - 9 * dy - side * dx);
    pen.fill();
  }
}

function paint() {
  isDue = false;
  const ratio = devicePixelRatio, places = data.rows.map((_, v) => place(v));
  canvas.width = innerWidth * ratio, canvas.height = innerHeight * ratio;
  pen.scale(ratio, ratio);
  const edges = sources.map((_, edge) => edge), marked = matches && new Set(matches);
  paintEdges(places, edges, "#555", Math.min(0.6, Math.max(0.04, 7 / Math.sqrt(edges.length))));
  paintEdges(places, edges.filter((e) => sources[e] === hovered || targets[e] === hovered), "#000", 0.8);
  const inSight = largestFirst.filter((v) => {
    const [x, y, radius] = places[v];
    return x > -radius && y > -radius && x < innerWidth + radius && y < innerHeight + radius;
  });
  for (const v of inSight) {
    pen.globalAlpha = !marked || marked.has(v) ? 1 : 0.15;
    Object.assign(pen, { fillStyle: data.colors[v], strokeStyle: v === hovered ? "#000" : "#fff" });
    pen.lineWidth = Math.min(1, places[v][2] / 5);
    pen.beginPath(), pen.arc(...places[v], 0, 2 * Math.PI), pen.fill(), pen.stroke();
  }
  const named = inSight.filter((v) => !marked || marked.has(v));
  Object.assign(pen, { globalAlpha: 1, fillStyle: "#222", font: "12px system-ui", textAlign: "center" });
  for (const v of named.length <= MOST_NAMES ? named : []) {
    pen.fillText(data.rows[v][idColumn].slice(0, 40), places[v][0], places[v][1] - places[v][2] - 3);
  }
}

function repaint() {
  if (!isDue) requestAnimationFrame(paint);
  isDue = true;
}

function showAll() {
  const left = innerWidth > 3 * PANEL ? PANEL : 0;
  const unit = Math.min(innerWidth - left, innerHeight) / 2.3;
  Object.assign(view, { x: (innerWidth + left) / 2, y: innerHeight / 2, zoom: 1, unit });
  hover(-1);
  repaint();
}

function hover(v) {
  tip.hidden = v < 0;
  if (v >= 0) {
    const [x, y, radius] = place(v);
    const lines = data.columns.map((name, i) => data.rows[v][i] !== null && `${name}: ${data.rows[v][i]}`);
    tip.textContent = lines.filter(Boolean).join("\n");
    tip.style.left = `${Math.max(0, Math.min(x + radius + 8, innerWidth - tip.offsetWidth))}px`;
    tip.style.top = `${Math.max(0, Math.min(y + 8, innerHeight - tip.offsetHeight))}px`;
  }
  if (v !== hovered) repaint();
  hovered = v;
}

function vertexAt(x, y) {
  const gap = (v) => Math.hypot(place(v)[0] - x, place(v)[1] - y);
  const near = largestFirst.filter((v) => gap(v) <= place(v)[2] + 3);
  return near.reduce((best, v) => (best < 0 || gap(v) < gap(best) ? v : best), -1);
}

canvas.onpointerdown = (event) => {
  grip = [event.clientX - view.x, event.clientY - view.y];
  canvas.setPointerCapture(event.pointerId);
  hover(vertexAt(event.clientX, event.clientY));
};
canvas.onpointerup = canvas.onpointercancel = () => (grip = null);
canvas.onpointermove = (event) => {
  if (!grip) return hover(vertexAt(event.clientX, event.clientY));
  view.x = event.clientX - grip[0], view.y = event.clientY - grip[1];
  hover(-1);
  repaint();
};
canvas.addEventListener("wheel", (event) => {
  event.preventDefault();
  const pixels = event.deltaY * (event.deltaMode ? 30 : 1);
  const factor = Math.min(1000, Math.max(0.3, view.zoom * Math.exp(-pixels / 400))) / view.zoom;
  view.x = event.clientX + (view.x - event.clientX) * factor;
  view.y = event.clientY + (view.y - event.clientY) * factor;
  view.zoom *= factor;
  hover(-1);
  repaint();
}, { passive: false });

byId("search").oninput = (event) => {
  const wanted = event.target.value.trim().toLowerCase();
  const isExact = (v) => data.rows[v][idColumn].toLowerCase() === wanted;
  matches = wanted ? largestFirst.filter((v) => haystacks[v].includes(wanted)) : null;
  matches?.sort((u, v) => isExact(v) - isExact(u));
  byId("found").textContent = matches ? `${matches.length} found ${data.scope}` : "";
  visited = -1;
  repaint();
};
byId("search").onkeydown = (event) => {
  if (event.key !== "Enter" || !matches?.length) return;
  const v = matches[(visited = (visited + 1) % matches.length)], [x, y] = place(v);
  view.x += innerWidth / 2 - x, view.y += innerHeight / 2 - y;
  hover(v);
  repaint();
};
byId("reset").onclick = window.onresize = showAll;

document.title = byId("title").textContent = data.title;
byId("caption").textContent = data.caption;
byId("key").appendChild(document.createElement("b")).textContent = data.key[0];
for (const [text, color] of data.key[1]) {
  const line = byId("key").appendChild(document.createElement("div"));
  line.appendChild(document.createElement("i")).style.background = color;
  line.append(text);
}
showAll();
