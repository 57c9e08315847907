// What is drawn afresh at each frame, under the figures and over them.

import { camera, toScreen } from "./camera.js";
import { count } from "./dom.js";
import { figureOf, people, whereIs } from "./figures.js";
import { AMBER, AWARENESS, BLUE, GREEN, GREY, PINK, RED, TIERS, WHITE } from "./palette.js";
import { redraw, state } from "./state.js";

/** @import { Point, Position, View } from "./api.js" */
/** @typedef {CanvasRenderingContext2D} Pen */
/** @typedef {{ stroke?: string, fill?: string, width?: number, dash?: number[] }} Style */

/** Metres to a pixel up to which points are drawn, are tied to their holders, and are named. */
const [POINTS, TIES, NAMES] = [0.3, 0.15, 0.07];
/** Milliseconds for which a shot shows. */
const SHOT = 900;
/** @type {Record<string, string>} */
const LIGHTS = { green: GREEN, amber: AMBER, red: RED };

/**
 * @param {Pen} pen
 * @param {Style} style
 */
function finish(pen, { stroke, fill, width = 1, dash = [] }) {
  Object.assign(pen, { fillStyle: fill, strokeStyle: stroke, lineWidth: width, lineCap: "round", lineJoin: "round" });
  pen.setLineDash(dash);
  if (fill) pen.fill();
  if (stroke) pen.stroke();
  pen.setLineDash([]);
}

/**
 * With a fill, it is closed.
 * @param {Pen} pen
 * @param {(Point | Position | null | undefined)[]} points
 * @param {Style} style
 */
function line(pen, points, style) {
  pen.beginPath();
  for (const it of points) if (it) pen.lineTo(...toScreen(it[0], it[1]));
  if (style.fill) pen.closePath();
  finish(pen, style);
}

/**
 * @param {Pen} pen
 * @param {Point | Position} at
 * @param {number} pixels
 * @param {Style} style
 */
function ring(pen, at, pixels, style) {
  pen.beginPath();
  pen.arc(...toScreen(at[0], at[1]), pixels, 0, 2 * Math.PI);
  finish(pen, style);
}

/**
 * @param {Pen} pen
 * @param {string} text
 * @param {Point | Position} at
 * @param {number} down Pixels.
 * @param {string} tint
 */
function caption(pen, text, at, down, tint) {
  const [x, y] = toScreen(at[0], at[1]);
  Object.assign(pen, {
    font: "600 11px Inter, system-ui, sans-serif",
    textAlign: "center",
    textBaseline: "middle",
    lineJoin: "round",
  });
  Object.assign(pen, { lineWidth: 3, strokeStyle: "#10141bdd", fillStyle: tint });
  pen.strokeText(text.slice(0, 40), x, y + down);
  pen.fillText(text.slice(0, 40), x, y + down);
}

/**
 * @param {[Point, Point]} corners
 * @returns {Point[]}
 */
export const rectangle = ([[x0, y0], [x1, y1]]) => [
  [x0, y0],
  [x1, y0],
  [x1, y1],
  [x0, y1],
];

/**
 * @param {Pen} pen
 * @param {View} view
 */
function drawRegions(pen, { regions, observers, tier_radii }) {
  for (const { id, bounds, is_loaded, people } of regions) {
    line(
      pen,
      rectangle(bounds),
      is_loaded ? { stroke: `${BLUE}70`, fill: `${BLUE}10` } : { stroke: "#ffffff12", fill: "#0a0d1270" },
    );
    if ((bounds[1][0] - bounds[0][0]) / camera.pixel < 110) continue;
    const all = people.near + people.mid + people.far + people.unloaded;
    caption(
      pen,
      `region ${id} · ${count(all)}`,
      [(bounds[0][0] + bounds[1][0]) / 2, bounds[1][1]],
      13,
      is_loaded ? BLUE : GREY,
    );
  }
  for (const { at } of observers) {
    tier_radii.forEach((metres, tier) =>
      ring(pen, at, Math.min(metres / camera.pixel, 1e4), { stroke: tier ? TIERS.mid : TIERS.near, width: 1.5 }),
    );
  }
}

/**
 * A held point is filled, and tied to a holder who is still on its way.
 * @param {Pen} pen
 * @param {View} view
 */
function drawPlaces(pen, { places }) {
  const radius = Math.max(0.36 / camera.pixel, 2.4);
  for (const { name, kind, at, ends, is_open, points } of places) {
    if (ends) line(pen, ends, { stroke: is_open ? `${GREEN}a0` : RED, width: 2 });
    else if (camera.pixel < TIES) {
      // Its furniture.
      const seats = points.map((it) => it.at);
      line(pen, [seats[0], ...seats, seats[0]], { stroke: "#4a4038", width: 1.05 / camera.pixel });
    }
    for (const point of ends ? [] : points) {
      const tint = !is_open ? GREY : AMBER;
      ring(
        pen,
        point.at,
        radius,
        point.holder ? { stroke: tint, fill: `${tint}38`, width: 1.5 } : { stroke: `${tint}70`, fill: "#10141b50" },
      );
      if (point.holder && (camera.pixel < TIES || point.holder === state.selected))
        line(pen, [point.at, whereIs(point.holder)], { stroke: `${AMBER}80`, dash: [2, 4] });
    }
    if (camera.pixel < NAMES)
      caption(pen, /\d{3}$/.test(name) ? kind.replaceAll("_", " ") : name, at, 1.1 / camera.pixel + 6, `${AMBER}d0`);
  }
}

/** @param {Pen} pen */
function drawCones(pen) {
  for (const { id, manner, pose } of people()) {
    const isShown = id === state.selected || manner.tier === "near" || manner.level !== "neutral";
    if (!isShown || manner.is_dead || manner.is_player) continue;
    const [[x, y], [range, angle], tint] = [toScreen(pose[0], pose[1]), manner.sight, AWARENESS[manner.level] ?? GREY];
    pen.beginPath();
    pen.moveTo(x, y);
    pen.arc(x, y, range / camera.pixel, -pose[2] - angle / 2, -pose[2] + angle / 2);
    pen.closePath();
    finish(
      pen,
      id === state.selected ? { fill: `${tint}28`, stroke: tint } : { fill: `${tint}08`, stroke: `${tint}28` },
    );
  }
}

/**
 * @param {Pen} pen
 * @param {View} view
 */
export function drawUnder(pen, view) {
  const has = state.layers.has.bind(state.layers);
  if (has("regions")) drawRegions(pen, view);
  for (const { name, outline } of has("exclusions") ? view.exclusions : []) {
    line(pen, outline, { stroke: RED, fill: `${RED}1c`, dash: [6, 4] });
    if (outline[0]) caption(pen, name, outline[0], -10, RED);
  }
  const width = Math.max(0.4 / camera.pixel, 2);
  for (const [ends, light] of view.lights) line(pen, ends, { stroke: LIGHTS[light ?? ""] ?? GREY, width });
  for (const [ends, mayCross] of camera.pixel < 0.25 ? view.crossings : []) {
    for (const end of ends) ring(pen, end, width * 0.45, { fill: `${mayCross ? GREEN : RED}a0` });
  }
  if (has("cones")) drawCones(pen);
  if (has("points") && camera.pixel < POINTS) drawPlaces(pen, view);
  for (const { at, members } of has("alerts") ? view.alerts : []) {
    for (const member of members.slice(0, 400))
      line(pen, [at, whereIs(member)], { stroke: `${PINK}${members.length > 40 ? 28 : 58}` });
  }
}

/**
 * Where it is going, who holds it up, and the agents along the chain that is open.
 * @param {Pen} pen
 */
function drawSelection(pen) {
  const { selected, explanation } = state;
  const [at, car] = [whereIs(selected) ?? explanation?.position, figureOf(selected ?? "")?.car];
  const links = state.chain.map(whereIs);
  line(pen, links, { stroke: WHITE, width: 1.5, dash: [1, 5] });
  for (const it of links) if (it) ring(pen, it, Math.max(0.5 / camera.pixel, 8), { stroke: `${WHITE}90` });
  if (!at) return;
  const target = Object.values(explanation?.person?.motion.intent ?? {})[0]?.target;
  if (target) {
    line(pen, [at, target], { stroke: `${BLUE}c0`, width: 1.5, dash: [5, 5] });
    ring(pen, target, 4, { stroke: BLUE, width: 1.5 });
  }
  for (const blocker of explanation?.waits.flatMap((it) => it.blockers) ?? [])
    line(pen, [at, whereIs(blocker)], { stroke: RED, width: 1.5 });
  ring(pen, at, Math.max((car ? car.length * 0.62 : 0.55) / camera.pixel, 10), { stroke: WHITE, width: 2 });
}

/**
 * @param {Pen} pen
 * @param {View} view
 */
export function drawOver(pen, view) {
  for (const { at, count } of state.layers.has("alerts") ? view.alerts : []) {
    ring(pen, at, 7, { stroke: PINK, fill: `${PINK}50`, width: 2 });
    caption(pen, `alert · ${count}`, at, -17, PINK);
  }
  for (const [id, name] of camera.pixel < 0.3 ? Object.entries(view.names) : []) {
    const at = whereIs(id);
    if (at) caption(pen, name, at, -0.4 / camera.pixel - 12, WHITE);
  }
  for (const observer of view.observers) {
    const at = state.dragged?.id === observer.id ? state.dragged.at : observer.at;
    ring(pen, at, 9, { stroke: WHITE, fill: "#10141bb0", width: 1.5 });
    ring(pen, at, 3, { fill: WHITE });
    caption(pen, "observer", at, 19, WHITE);
  }
  drawSelection(pen);
  if (state.draft) line(pen, rectangle(state.draft), { stroke: RED, fill: `${RED}1c` });
  state.shots = state.shots.filter(({ at, time }) => {
    const age = Math.min((performance.now() - time) / SHOT, 1);
    ring(pen, at, 8 + 130 * Math.sqrt(age), { stroke: `rgb(255 107 116 / ${1 - age})`, width: 3 });
    redraw();
    return age < 1;
  });
}
