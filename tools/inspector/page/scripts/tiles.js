// A layer of squares that are fetched and painted once, and then only copied.

import { get } from "./api.js";
import { camera, inView, toScreen } from "./camera.js";
import { redraw } from "./state.js";

/** @import { Shape } from "./api.js" */
/** @typedef {(pen: CanvasRenderingContext2D, shapes: Shape[], pixel: number) => void} Painter */
/** @typedef {{ scale: number, x: number, y: number }} Key */
/** @typedef {{ image: HTMLCanvasElement | null, labelled: Shape[] }} Tile */

const PIXELS = 512;
const FINEST = 2;
/** Tiles that are kept, and that are fetched at once. */
const [KEPT, AT_ONCE] = [96, 3];

/** @param {Key} key */
const nameOf = ({ scale, x, y }) => `${scale}/${x}/${y}`;

export class Tiles {
  /** The most lately used comes last. @type {Map<string, Tile>} */
  #known = new Map();
  #underWay = 0;

  /**
   * @param {string} layer
   * @param {Painter} paint
   * @param {number} coarsest The greatest scale that it is shown at.
   */
  constructor(layer, paint, coarsest) {
    this.layer = layer;
    this.paint = paint;
    this.coarsest = coarsest;
  }

  clear() {
    this.#known = new Map();
  }

  get isBusy() {
    return this.#underWay > 0;
  }

  /** Those in view, from the middle out; none if it is too far away. */
  #wanted() {
    const scale = Math.max(Math.floor(Math.log2(PIXELS * camera.pixel) + 0.35), FINEST);
    const [side, [low, high]] = [2 ** scale, inView()];
    /** @type {Key[]} */
    const keys = [];
    for (let x = Math.floor(low[0] / side); scale <= this.coarsest && x * side < high[0]; x++) {
      for (let y = Math.floor(low[1] / side); y * side < high[1]; y++) keys.push({ scale, x, y });
    }
    /** @param {Key} key */
    const remoteness = ({ x, y }) => Math.hypot((x + 0.5) * side - camera.x, (y + 0.5) * side - camera.y);
    return keys.sort((a, b) => remoteness(a) - remoteness(b));
  }

  /** @param {Key} key */
  async #fetch(key) {
    /** @type {Tile} */
    const tile = { image: null, labelled: [] };
    const known = this.#known.set(nameOf(key), tile);
    this.#underWay++;
    try {
      const shapes = await get("tile", { layer: this.layer, ...key });
      tile.image = this.#picture(key, shapes);
      tile.labelled = shapes.filter((it) => it.label);
    } catch {
      setTimeout(() => known.delete(nameOf(key)), 2000);
    }
    this.#underWay--;
    redraw();
  }

  /**
   * @param {Key} key
   * @param {Shape[]} shapes
   */
  #picture({ scale, x, y }, shapes) {
    const [image, side] = [document.createElement("canvas"), 2 ** scale];
    image.width = image.height = Math.round(PIXELS * Math.min(devicePixelRatio, 2));
    const [pen, perMetre] = [image.getContext("2d"), image.width / side];
    pen?.setTransform(perMetre, 0, 0, -perMetre, -x * image.width, (y + 1) * image.width);
    if (pen) this.paint(pen, shapes, side / PIXELS);
    return image;
  }

  /**
   * Fills a tile's square from the tile that is `up` scales coarser, if that has been painted.
   * @param {CanvasRenderingContext2D} pen
   * @param {Key} key
   * @param {number} up
   */
  #copy(pen, { scale, x, y }, up) {
    const [parts, side] = [2 ** up, 2 ** scale];
    const [column, row] = [Math.floor(x / parts), Math.floor(y / parts)];
    const image = this.#known.get(nameOf({ scale: scale + up, x: column, y: row }))?.image;
    if (!image) return false;
    // Whole pixels, or seams would show.
    const [left = 0, top = 0, right = 0, bottom = 0] = [
      ...toScreen(x * side, (y + 1) * side),
      ...toScreen((x + 1) * side, y * side),
    ].map((it) => Math.round(it * devicePixelRatio) / devicePixelRatio);
    const size = image.width / parts;
    pen.drawImage(
      image,
      (x - column * parts) * size,
      ((row + 1) * parts - y - 1) * size,
      size,
      size,
      left,
      top,
      right - left,
      bottom - top,
    );
    return true;
  }

  /**
   * Until a tile has come, a coarser one stands in, or the four finer. Returns the shapes that have labels.
   * @param {CanvasRenderingContext2D} pen
   */
  draw(pen) {
    const wanted = this.#wanted();
    const labelled = wanted.flatMap((key) => {
      const tile = this.#known.get(nameOf(key));
      if (tile && this.#known.delete(nameOf(key))) this.#known.set(nameOf(key), tile);
      else if (this.#underWay < AT_ONCE) void this.#fetch(key);
      if (![0, 1, 2, 3, 4, 5].some((up) => this.#copy(pen, key, up))) {
        for (const at of [0, 1, 2, 3])
          this.#copy(pen, { scale: key.scale - 1, x: 2 * key.x + (at & 1), y: 2 * key.y + (at >> 1) }, 0);
      }
      return tile?.labelled ?? [];
    });
    for (const name of this.#known.keys()) if (this.#known.size > KEPT + wanted.length) this.#known.delete(name);
    return labelled;
  }
}
