// Paints what does not move: the map, its lanes and its navigation mesh.

import { camera, toScreen } from "./camera.js";
import { on, state } from "./state.js";
import { Tiles } from "./tiles.js";

/** @import { Shape } from "./api.js" */
/** @import { Painter } from "./tiles.js" */

export const GROUND = "#151a22";

/** By sort: its fill, its edge, and the fewest pixels that a line of it is wide. @type {Record<string, [string, string?, number?]>} */
const INKS = {
  lawn: ["#172b25"],
  water: ["#10304d", "#1b4870", 1],
  paving: ["#272e3b"],
  path: ["#272e3b", undefined, 0.5],
  road: ["#3a4457", undefined, 1],
  turn: ["#3a4457"],
  strip: ["#3a4457", "#56627a"],
  parking: ["#323b4c"],
  zebra: ["#8390a7"],
  bush: ["#1f4032"],
  obstacle: ["#39434f", undefined, 0.4],
  building: ["#232b38", "#364255"],
  home: ["#2c2b3a", "#444259"],
  shop: ["#302d35", "#504853"],
  workplace: ["#22303d", "#35495c"],
  room: ["#2f3644", "#5a667d"],
  door: ["#c9a469"],
  lane: ["#7fd0ffcc", undefined, 1.2],
  stray_lane: ["#ff6b74cc", undefined, 1.2],
  connector: ["#b79cff99", undefined, 1],
  floor: ["#5fd6a012", "#5fd6a040"],
  way: ["#b9e8ff26", undefined, 1],
  wall: ["#5fd6a0", undefined, 1.5],
};

/** Metres to a pixel below which the edges of lanes are painted. */
const MARKINGS = 0.3;
const BUILDINGS = new Set(["building", "home", "shop", "workplace"]);

/** The share of its height by which a building casts a shadow, and the most metres. */
const [SHADOW, LONGEST_SHADOW] = [0.16, 3.5];

/** @param {Shape} shape */
function trace({ rings, width }, shift = 0) {
  const path = new Path2D();
  for (const ring of rings) {
    for (let at = 0; at < ring.length; at += 2)
      path[at ? "lineTo" : "moveTo"]((ring[at] ?? 0) + shift, (ring[at + 1] ?? 0) - shift);
    if (width === undefined) path.closePath();
  }
  return path;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {Shape} shape
 * @param {number} pixel
 */
function ink(pen, shape, pixel) {
  const [[fill, edge, least = 0] = [GROUND], path] = [INKS[shape.sort], trace(shape)];
  pen.globalAlpha = (shape.level ?? 0) < 0 ? 0.4 : 1;
  if (shape.width === undefined) {
    pen.fillStyle = fill;
    pen.fill(path, "evenodd");
    if (!edge && shape.sort !== "paving") return;
    // The stroke of paving closes the seams between the triangles of a mesh.
    Object.assign(pen, { strokeStyle: edge ?? fill, lineWidth: pixel * (pixel > 3 ? 0.4 : 1) });
  } else {
    const isZebra = shape.sort === "zebra";
    const isFlat = isZebra || shape.sort === "parking" || shape.sort === "strip";
    Object.assign(pen, {
      strokeStyle: fill,
      lineWidth: Math.max(shape.width, least * pixel),
      lineCap: isFlat ? "butt" : "round",
    });
    pen.setLineDash(isZebra ? [0.5, 0.5] : []);
    if (isZebra) pen.globalAlpha = 0.5;
    if (edge && shape.sort === "strip" && pixel < MARKINGS) {
      pen.strokeStyle = edge;
      pen.stroke(path);
      Object.assign(pen, { strokeStyle: fill, lineWidth: shape.width - Math.max(0.14, pixel) });
    }
  }
  pen.stroke(path);
  pen.setLineDash([]);
}

/**
 * What buildings and bridges cast.
 * @param {CanvasRenderingContext2D} pen
 * @param {Shape} shape
 */
function shade(pen, shape) {
  Object.assign(pen, { globalAlpha: 1, fillStyle: "#090c1266", strokeStyle: "#10141b", lineCap: "butt" });
  if (shape.height) pen.fill(trace(shape, Math.min(shape.height * SHADOW, LONGEST_SHADOW)), "evenodd");
  else if (shape.width) {
    pen.lineWidth = shape.width + 1;
    pen.stroke(trace(shape));
  }
}

/** @type {Painter} */
function paint(pen, shapes, pixel) {
  pen.lineJoin = "round";
  const raised = shapes.filter((it) => it.height || (it.level ?? 0) > 0 || it.sort === "room" || it.sort === "door");
  const lifted = new Set(raised);
  for (const shape of shapes) if (!lifted.has(shape)) ink(pen, shape, pixel);
  if (pixel <= 2) for (const shape of raised) if (shape.sort !== "door") shade(pen, shape);
  for (const shape of raised) ink(pen, shape, pixel);
}

/** Lanes get an arrow in the middle of each long stretch. @type {Painter} */
function paintLanes(pen, shapes, pixel) {
  for (const shape of shapes) {
    ink(pen, shape, pixel);
    const [ring = []] = shape.sort === "connector" ? [] : shape.rings;
    for (let at = 0; at + 3 < ring.length; at += 2) {
      const [x0 = 0, y0 = 0, x1 = 0, y1 = 0] = ring.slice(at, at + 4);
      const size = (4 * pixel) / Math.hypot(x1 - x0, y1 - y0);
      const [x, y, dx, dy] = [(x0 + x1) / 2, (y0 + y1) / 2, (x1 - x0) * size, (y1 - y0) * size];
      if (size < 0.15)
        ink(pen, { ...shape, rings: [[x - dx - dy, y - dy + dx, x, y, x - dx + dy, y - dy - dx]] }, pixel);
    }
  }
}

const map = new Tiles("map", paint, 17);
const overlays = [new Tiles("navigation", paint, 7), new Tiles("lanes", paintLanes, 11)];
on("world", () => [map, ...overlays].forEach((it) => it.clear()));

export const isLoading = () => [map, ...overlays].some((it) => it.isBusy);

/**
 * The largest things are named first, and no name covers another or spills out of its building.
 * One that ends in a long number is an import's own.
 * @param {CanvasRenderingContext2D} pen
 * @param {Shape[]} shapes
 */
function label(pen, shapes) {
  /** @type {[number, number, number][]} */
  const taken = [];
  Object.assign(pen, { font: "500 11px Inter, system-ui, sans-serif", textAlign: "center", textBaseline: "middle" });
  for (const { sort, label } of shapes.sort((a, b) => (b.label?.[2] ?? 0) - (a.label?.[2] ?? 0))) {
    if (!label || /\d{3}(\W\w{1,3})?$/.test(label[0])) continue;
    const [text, [x, y]] = [label[0].slice(0, 40), toScreen(...label[1])];
    const half = pen.measureText(text).width / 2 + 6;
    if (BUILDINGS.has(sort) && (2 * half - 18) * camera.pixel > label[2]) continue;
    if (taken.some((it) => Math.abs(it[0] - x) < it[2] + half && Math.abs(it[1] - y) < 16)) continue;
    taken.push([x, y, half]);
    pen.fillStyle = sort === "water" ? "#5d93c4" : sort === "lawn" ? "#5c9a80" : "#8996ad";
    pen.fillText(text, x, y);
  }
}

/** @param {CanvasRenderingContext2D} pen */
export function drawBasemap(pen) {
  const labelled = map.draw(pen);
  for (const tiles of overlays) if (state.layers.has(tiles.layer)) tiles.draw(pen);
  label(pen, labelled);
}
