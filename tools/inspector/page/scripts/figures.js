// People and vehicles, which glide from one answer to the next.

import { camera, toScreen } from "./camera.js";
import { GREY, RED, TIERS, WHITE, classify } from "./palette.js";
import { redraw, state } from "./state.js";

/** @import { Manner, Point, Position, Tier, View } from "./api.js" */
/** @typedef {{ id: string, from: Position, to: Position, z: number, manner?: Manner, car?: { length: number, width: number, tier: Tier, flags: number } }} Figure */

/** The bits of a vehicle's flags. */
const [STANDS, SIREN, PARKED] = [1, 2, 4];
/** Metres a second beyond which it has jumped, and does not glide. */
const FASTEST = 70;
/** Simulated seconds from which a straight line between two answers would lead through walls. */
const LONGEST_GLIDE = 1.5;
/** Metres: a person's radius, and the depth from which it is in a tunnel. */
const [RADIUS, BELOW] = [0.27, -2];

/** @type {Map<string, Figure>} */
let figures = new Map();
let [arrived, interval, lastTime] = [0, 100, 0];
let share = 1;

/**
 * Its x, y and heading at this moment.
 * @param {Figure} figure
 * @returns {Position}
 */
function poseOf({ from, to }) {
  const turn = ((((to[2] - from[2]) % (2 * Math.PI)) + 3 * Math.PI) % (2 * Math.PI)) - Math.PI;
  return [from[0] + (to[0] - from[0]) * share, from[1] + (to[1] - from[1]) * share, from[2] + turn * share];
}

/** @param {number} now */
export function advance(now) {
  share = Math.min(Math.max((now - arrived) / interval, 0), 1);
}

/** @param {View} view */
export function takeIn(view) {
  const [before, elapsed] = [figures, view.time - lastTime];
  const reach = elapsed < LONGEST_GLIDE ? FASTEST * elapsed + 1 : 0;
  let isAnyMoving = false;
  /**
   * @param {[string, number, number, number, number, ...unknown[]]} row
   * @returns {Figure}
   */
  const place = ([id, x, y, z, heading]) => {
    const old = before.get(id);
    const from = old && Math.hypot(old.to[0] - x, old.to[1] - y) < reach ? poseOf(old) : null;
    isAnyMoving ||= from !== null && (from[0] !== x || from[1] !== y);
    return { id, z, from: from ?? [x, y, heading], to: [x, y, heading] };
  };
  figures = new Map();
  for (const row of view.vehicles)
    figures.set(row[0], { ...place(row), car: { length: row[5], width: row[6], tier: row[7], flags: row[8] } });
  for (const row of view.people) figures.set(row[0], { ...place(row), manner: view.manners[row[5]] });
  const now = performance.now();
  [interval, arrived, lastTime, share] = [Math.min(now - arrived, 1000) * 1.1, now, view.time, 0];
  // From far away, nobody moves by a pixel between answers.
  if (isAnyMoving && camera.pixel < 3) redraw(interval + 50);
  else [arrived, interval] = [now, 1];
}

/**
 * @param {string | null} id
 * @returns {Point | null}
 */
export function whereIs(id) {
  const [figure, place] = [figures.get(id ?? ""), () => state.view?.places.find((it) => id !== null && it.id === id)];
  const [x, y] = figure ? poseOf(figure) : ((place() ?? state.view?.alerts.find((it) => it.id === id))?.at ?? []);
  return x === undefined || y === undefined ? null : [x, y];
}

/** @param {string} id */
export const figureOf = (id) => figures.get(id);

/** Everyone on foot, with its pose. */
export function* people() {
  for (const it of figures.values()) if (it.manner) yield { id: it.id, manner: it.manner, pose: poseOf(it) };
}

/**
 * The person or the vehicle under a point of the screen, or close to it.
 * @param {number} x
 * @param {number} y
 */
export function figureAt(x, y) {
  let [best, least] = [/** @type {string | null} */ (null), 9];
  for (const figure of figures.values()) {
    const pose = poseOf(figure);
    const [left, top] = toScreen(pose[0], pose[1]);
    const apart = Math.hypot(left - x, top - y) - (figure.car ? figure.car.length / 3 : RADIUS) / camera.pixel;
    if (apart < least) [best, least] = [figure.id, apart];
  }
  return best;
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {string} tint
 * @param {[number, number, number, number]} box
 * @param {number} corner
 */
function slab(pen, tint, box, corner) {
  pen.fillStyle = tint;
  pen.beginPath();
  pen.roundRect(...box, corner);
  pen.fill();
}

/**
 * @param {CanvasRenderingContext2D} pen
 * @param {NonNullable<Figure["car"]>} car
 */
function drawCar(pen, { length, width, tier, flags }) {
  const [long, wide] = [Math.max(length / camera.pixel, 2.6), Math.max(width / camera.pixel, 1.6)];
  const paint = flags & SIREN ? "#6f8dff" : flags & PARKED ? GREY : length > 7 ? "#e3cf9c" : "#cfd8e8";
  pen.fillStyle = state.colouring === "tier" ? (TIERS[tier] ?? GREY) : paint;
  if (long < 12) return pen.fillRect(-long / 2, -wide / 2, long, wide);
  slab(pen, pen.fillStyle, [-long / 2, -wide / 2, long, wide], wide / 4);
  const glass = length > 7 ? long / 2 - wide * 0.4 : long * 0.08;
  slab(pen, "#1b2433", [glass, -wide * 0.39, wide * 0.3, wide * 0.78], wide / 8);
  if (length <= 7) slab(pen, "#1b2433b0", [-long * 0.36, -wide * 0.36, wide * 0.2, wide * 0.72], wide / 10);
  if (flags & SIREN)
    slab(pen, performance.now() % 500 < 250 ? RED : WHITE, [-wide * 0.2, -wide * 0.4, wide * 0.2, wide * 0.8], 1);
  if ((flags & (STANDS | PARKED)) !== STANDS) return;
  for (const side of [-0.44, 0.18]) slab(pen, "#ff4752", [-long / 2, side * wide, wide * 0.11, wide * 0.26], 1);
}

/**
 * Shoulders and a head, seen from above.
 * @param {CanvasRenderingContext2D} pen
 * @param {string} tint
 */
function drawPerson(pen, tint) {
  const radius = RADIUS / camera.pixel;
  Object.assign(pen, { fillStyle: tint, strokeStyle: "#10141b", lineWidth: Math.max(radius / 9, 1) });
  pen.beginPath();
  pen.ellipse(0, 0, radius * 0.62, radius, 0, 0, 2 * Math.PI);
  pen.stroke();
  pen.fill();
  pen.beginPath();
  pen.arc(radius * 0.2, 0, radius * 0.46, 0, 2 * Math.PI);
  pen.stroke();
  pen.fillStyle = WHITE;
  pen.fill();
}

/** @param {CanvasRenderingContext2D} pen */
export function drawFigures(pen) {
  const tints = new Map(state.view?.manners.map((it) => [it, classify(it, state.colouring).tint]));
  const radius = Math.max(RADIUS / camera.pixel, Math.min(4.2, 1.1 + 1.25 / Math.sqrt(camera.pixel)));
  const plain = pen.getTransform();
  for (const figure of figures.values()) {
    const [x, y, heading] = poseOf(figure);
    const [left, top] = toScreen(x, y);
    const tint = (figure.manner && tints.get(figure.manner)) ?? GREY;
    pen.globalAlpha = figure.z < BELOW ? 0.35 : (figure.manner ?? figure.car)?.tier === "unloaded" ? 0.6 : 1;
    if (figure.car || RADIUS / camera.pixel > 5) {
      pen.translate(left, top);
      pen.rotate(-heading);
      if (figure.car) drawCar(pen, figure.car);
      else drawPerson(pen, tint);
      pen.setTransform(plain);
    } else {
      pen.fillStyle = tint;
      pen.beginPath();
      pen.arc(left, top, radius, 0, 2 * Math.PI);
      pen.fill();
    }
  }
  pen.globalAlpha = 1;
}
