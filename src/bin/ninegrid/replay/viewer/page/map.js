// The map: draws a still on a canvas, zooms, pans, and finds the entities under the pointer.

/** In pixels. */
const PADDING = 12, FINEST_CELL = 5, CLICK_REACH = 12, STACK_REACH = 4, LABEL_HEIGHT = 12, LABEL_GAP = 3;
/** With more entities on the canvas, only the chosen two have labels. */
const MOST_LABELLED = 150;

class WorldMap {
  constructor(canvas, world) {
    Object.assign(this, { canvas, world, pen: canvas.getContext('2d') });
    this.fit();
  }

  fit() {
    const { min_x, max_x, min_y, max_y } = this.world;
    this.centre = [(min_x + max_x) / 2, (min_y + max_y) / 2];
    this.zoom = 1;
    this.measure();
  }

  measure() {
    const { min_x, max_x, min_y, max_y } = this.world;
    this.size = [this.canvas.clientWidth, this.canvas.clientHeight];
    const [width, height] = this.size.map(length => Math.max(length - 2 * PADDING, 1));
    this.scale = this.zoom * Math.min(width / (max_x - min_x), height / (max_y - min_y));
  }

  /** Rows count upwards. */
  toPixel(x, y) {
    const { size, centre, scale } = this;
    return [size[0] / 2 + (x - centre[0]) * scale, size[1] / 2 - (y - centre[1]) * scale];
  }

  /** The lowest corner of a cell. */
  corner(column, row) {
    const { min_x, max_x, cells_x, min_y, max_y, cells_y } = this.world;
    return this.toPixel(min_x + column * (max_x - min_x) / cells_x, min_y + row * (max_y - min_y) / cells_y);
  }

  pan(right, down) {
    this.centre = [this.centre[0] - right / this.scale, this.centre[1] + down / this.scale];
  }

  /** Keeps what is at this pixel there. */
  zoomAt(x, y, factor) {
    const [right, down] = [x - this.size[0] / 2, y - this.size[1] / 2];
    this.pan(-right, -down);
    this.zoom = Math.min(Math.max(this.zoom * factor, 0.5), 1e6);
    this.measure();
    this.pan(right, down);
  }

  /** Pans, unless the entity is on the canvas already. */
  reveal(still, entity) {
    if (!this.shows(still, entity)) this.centre = [still.x[entity], still.y[entity]];
  }

  pixelOf(still, entity) {
    return this.toPixel(still.x[entity], still.y[entity]);
  }

  shows(still, entity) {
    return this.pixelOf(still, entity).every((pixel, axis) => pixel >= 0 && pixel <= this.size[axis]);
  }

  /** The entity nearest to this pixel, and then those that are drawn on top of it. */
  stackAt(still, space, x, y) {
    const near = [];
    for (const entity of still.ids.keys()) {
      if (still.space[entity] !== space) continue;
      const [across, down] = this.pixelOf(still, entity), apart = Math.hypot(across - x, down - y);
      if (apart < CLICK_REACH) near.push({ entity, across, down, apart });
    }
    near.sort((a, b) => a.apart - b.apart);
    const isStacked = ({ across, down }) => Math.hypot(across - near[0].across, down - near[0].down) <= STACK_REACH;
    return near.filter(isStacked).map(({ entity }) => entity);
  }

  draw(still, space, { first, second, sees, seenBy }) {
    const { canvas, pen } = this;
    this.measure();
    [canvas.width, canvas.height] = this.size.map(length => length * devicePixelRatio);
    pen.scale(devicePixelRatio, devicePixelRatio);
    const style = getComputedStyle(canvas);
    this.colour = name => style.getPropertyValue(`--${name}`);
    const isHere = entity => entity !== null && still.space[entity] === space;

    this.drawCells();
    if (isHere(first)) this.drawView(still, first);
    const all = [...still.ids.keys()].filter(isHere);
    const spacing = this.zoom * Math.min(...this.size) / Math.sqrt(all.length);
    const radius = Math.min(Math.max(spacing / 5, 1), 4);
    const watchers = new Set(seenBy);
    for (const [colour, entities, extra] of [
      ['other', all, 0],
      ['watcher', seenBy, 0.5],
      ['seen', sees, 0.5],
      ['mutual', sees.filter(entity => watchers.has(entity)), 0.5],
      ['first', [first], 2],
    ]) {
      pen.fillStyle = this.colour(colour);
      for (const entity of entities.filter(isHere)) this.drawDot(still, entity, radius + extra);
    }
    if (isHere(second)) {
      this.stroke('second', 2, () => pen.arc(...this.pixelOf(still, second), radius + 5, 0, 7));
    }
    this.drawBands(still.bands);
    const shown = all.filter(entity => this.shows(still, entity));
    const labelled = [first, second].filter(isHere).concat(shown.length <= MOST_LABELLED ? shown : []);
    this.drawLabels(still, labelled, radius + 5);
  }

  /** Each goes above its entity. One that would cover an earlier one is left out. */
  drawLabels(still, entities, rise) {
    const { pen } = this, drawn = [];
    Object.assign(pen, { font: '11px system-ui, sans-serif', fillStyle: this.colour('label') });
    for (const entity of entities) {
      const [x, y] = this.pixelOf(still, entity), { width } = pen.measureText(still.ids[entity]);
      const left = Math.max(Math.min(x - width / 2, this.size[0] - width), 0);
      const covers = other => Math.abs(other.y - y) < LABEL_HEIGHT && left < other.right && other.left < left + width + LABEL_GAP;
      if (drawn.some(covers)) continue;
      drawn.push({ y, left, right: left + width + LABEL_GAP });
      pen.fillText(still.ids[entity], left, y - rise);
    }
  }

  drawDot(still, entity, radius) {
    const { pen, size } = this, [x, y] = this.pixelOf(still, entity);
    if (x < -radius || y < -radius || x > size[0] + radius || y > size[1] + radius) return;
    // A square is much quicker to draw, and at this size looks the same.
    if (radius < 2) return pen.fillRect(x - radius, y - radius, 2 * radius, 2 * radius);
    pen.beginPath();
    pen.arc(x, y, radius, 0, 7);
    pen.fill();
  }

  stroke(colour, width, trace) {
    const { pen } = this;
    Object.assign(pen, { strokeStyle: this.colour(colour), lineWidth: width });
    pen.beginPath();
    trace();
    pen.stroke();
  }

  block(from, to) {
    const [[left, bottom], [right, top]] = [this.corner(...from), this.corner(...to)];
    this.pen.rect(left, top, right - left, bottom - top);
  }

  /** Cells that are too small to tell apart are left undrawn. */
  drawCells() {
    const { pen, size, world: { cells_x, cells_y } } = this;
    const [[left, bottom], [right, top]] = [this.corner(0, 0), this.corner(cells_x, cells_y)];
    const [width, height] = [(right - left) / cells_x, (bottom - top) / cells_y];
    if (Math.min(width, height) >= FINEST_CELL) {
      this.stroke('rule', 1, () => {
        for (let x = left < 0 ? left % width : left; x < Math.min(right, size[0]); x += width) {
          pen.moveTo(x, top);
          pen.lineTo(x, bottom);
        }
        for (let y = top < 0 ? top % height : top; y < Math.min(bottom, size[1]); y += height) {
          pen.moveTo(left, y);
          pen.lineTo(right, y);
        }
      });
    }
    this.stroke('other', 1, () => this.block([0, 0], [cells_x, cells_y]));
  }

  drawBands(firstRows) {
    const { pen, world: { cells_x, cells_y } } = this;
    Object.assign(pen, { font: '600 11px system-ui, sans-serif', fillStyle: this.colour('band') });
    firstRows.forEach((row, band) => {
      const [[left, bottom], [right, top]] = [this.corner(0, row), this.corner(cells_x, firstRows[band + 1] ?? cells_y)];
      if (band > 0) {
        this.stroke('band', 2, () => {
          pen.moveTo(left, bottom);
          pen.lineTo(right, bottom);
        });
      }
      if (bottom - top >= 16) pen.fillText(`band ${band}`, Math.max(left, 0) + 5, top + 14);
    });
  }

  drawView(still, watcher) {
    const { pen, world } = this, { view } = still.properties(watcher);
    if (view === 'none') return;
    const circle = radius => pen.arc(...this.pixelOf(still, watcher), radius * this.scale, 0, 7);
    this.stroke('first', 1, () => {
      if ('radius' in view) return circle(view.radius);
      const [cell, ends] = [still.cell(watcher), [world.cells_x, world.cells_y]];
      this.block(cell.map(k => Math.max(k - view.cells, 0)), cell.map((k, axis) => Math.min(k + view.cells + 1, ends[axis])));
    });
    pen.fillStyle = `${this.colour('seen')}18`;
    pen.fill();
    if ('radius' in view && still.margin(watcher) > 0) {
      pen.setLineDash([4, 4]);
      this.stroke('other', 1, () => circle(view.radius + still.margin(watcher)));
      pen.setLineDash([]);
    }
  }
}
