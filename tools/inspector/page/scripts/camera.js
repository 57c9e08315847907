// Which part of the world the canvas shows. North is up.

import { typed } from "./dom.js";
import { redraw } from "./state.js";

/** @import { Point } from "./api.js" */

/** Metres to a pixel: from one bench, to the largest world. */
const [CLOSEST, FARTHEST] = [0.008, 80];
/** Milliseconds in which a glide covers two thirds of its way. */
const EASE = 90;

export const canvas = typed("map", HTMLCanvasElement);

/** Its middle, and metres to a pixel. */
export const camera = { x: 0, y: 0, pixel: 1 };
const goal = { ...camera };

/** @param {number} pixel */
const bounded = (pixel) => Math.min(Math.max(pixel, CLOSEST), FARTHEST);

/**
 * @param {number} x
 * @param {number} y
 * @returns {Point}
 */
export const toScreen = (x, y) => [
  innerWidth / 2 + (x - camera.x) / camera.pixel,
  innerHeight / 2 - (y - camera.y) / camera.pixel,
];

/**
 * @param {number} x
 * @param {number} y
 * @returns {Point}
 */
export const toWorld = (x, y) => [
  camera.x + (x - innerWidth / 2) * camera.pixel,
  camera.y - (y - innerHeight / 2) * camera.pixel,
];

/**
 * The least and the greatest corner of what is in view, and so many pixels beyond.
 * @returns {[Point, Point]}
 */
export const inView = (margin = 0) => [toWorld(-margin, innerHeight + margin), toWorld(innerWidth + margin, -margin)];

/**
 * @param {number} x
 * @param {number} y
 */
export function glideTo(x, y, pixel = goal.pixel) {
  Object.assign(goal, { x, y, pixel: bounded(pixel) });
  redraw();
}

/**
 * @param {number} x
 * @param {number} y
 */
export function jumpTo(x, y, pixel = camera.pixel) {
  glideTo(x, y, pixel);
  Object.assign(camera, goal);
}

/**
 * Zooms about a point of the screen.
 * @param {number} factor
 */
export function zoom(factor, x = innerWidth / 2, y = innerHeight / 2) {
  const change = goal.pixel - bounded(goal.pixel * factor);
  glideTo(goal.x + (x - innerWidth / 2) * change, goal.y - (y - innerHeight / 2) * change, goal.pixel - change);
}

/**
 * Moves all three by one share of their way, which keeps the point under the pointer where it is.
 * @param {number} milliseconds
 */
export function glide(milliseconds) {
  const left =
    Math.hypot(goal.x - camera.x, goal.y - camera.y) / camera.pixel + 1000 * Math.abs(goal.pixel / camera.pixel - 1);
  const share = left < 0.3 ? 1 : 1 - Math.exp(-milliseconds / EASE);
  for (const key of /** @type {const} */ (["x", "y", "pixel"])) camera[key] += (goal[key] - camera[key]) * share;
  if (share < 1) redraw();
}
