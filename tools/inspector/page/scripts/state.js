// What the parts of the page share.

/** @import { Explanation, Point, View, World } from "./api.js" */

/** Each layer's title. */
export const LAYERS = {
  regions: "Regions and tiers",
  navigation: "Navigation mesh",
  lanes: "Lanes",
  points: "Points and claims",
  alerts: "Alerts and members",
  cones: "Sight cones",
  exclusions: "Exclusion volumes",
};

export const state = {
  /** @type {World | null} */
  world: null,
  /** @type {View | null} */
  view: null,
  /** The tick that has been scrubbed to, if it is not the newest. @type {number | null} */
  tick: null,
  /** @type {string | null} */
  selected: null,
  /** @type {Explanation | null} */
  explanation: null,
  isFollowing: false,
  /** The entry whose chain is open, and the agents along that. @type {number | null} */
  entry: null,
  /** @type {string[]} */
  chain: [],
  colouring: "activity",
  layers: new Set(["points", "alerts", "exclusions"]),
  /** The corners of a volume that is being drawn. @type {[Point, Point] | null} */
  draft: null,
  /** An observer that is being dragged. @type {{ id: number, at: Point } | null} */
  dragged: null,
  /** Where shots have just been fired, and when. @type {{ at: Point, time: number }[]} */
  shots: [],
  /** The time until which the map moves by itself. */
  movingUntil: 0,
};

const changes = new EventTarget();

/** @typedef {"view" | "selection" | "entry" | "time" | "layers" | "world"} Change */

/**
 * @param {Change} change
 * @param {() => void} listener
 */
export const on = (change, listener) => changes.addEventListener(change, listener);

/** @param {Change} change */
export function announce(change) {
  changes.dispatchEvent(new Event(change));
  redraw();
}

/** Has the map drawn at every frame, for at least so long. */
export function redraw(milliseconds = 50) {
  state.movingUntil = Math.max(state.movingUntil, performance.now() + milliseconds);
}

/** @param {string | null} agent */
export function select(agent) {
  if (agent !== state.selected) Object.assign(state, { selected: agent, explanation: null, isFollowing: false });
  announce("selection");
}

/** @param {number | null} entry */
export function openEntry(entry) {
  Object.assign(state, { entry, chain: [] });
  announce("entry");
}
