// SPDX-License-Identifier: GPL-2.0
// Accesses by address and time, labelled with objects.

/** Cells with less than this share of the heaviest all get the faintest colour. */
const HEAT_RANGE = 1e-4;
const LABEL_HEIGHT = 13;

/**
 * @param {D3Selection} parent
 * @param {string} least
 * @param {string} most
 */
function addRamp(parent, least, most) {
  const legend = add(parent, 'div.legend');
  const stops = d3.quantize(d3.interpolateViridis, 9);
  add(legend, 'span', least);
  add(legend, 'i.ramp').style('background', `linear-gradient(to right, ${stops})`);
  add(legend, 'span', most);
}

class Heatmap {
  /** @param {Report} report */
  constructor(report) {
    const {rows, cells, columns} = report.heatmap;
    const [least, most] = d3.extent(cells, cell => cell.weight || NaN);
    this.rows = rows;
    this.cells = new Map(cells.map(cell => [cell.row * columns + cell.column, cell]));
    this.nrColumns = columns;
    this.range =
        [Math.min(Math.max(least ?? 1, (most ?? 1) * HEAT_RANGE), (most ?? 1) / 2), most ?? 1];
    this.picture = this.paint();
    /** Neighbouring rows of one object. */
    this.runs = [];
    rows.forEach((row, i) => {
      if (row.object !== rows[i - 1]?.object || row.space !== rows[i - 1].space)
        this.runs.push({object: row.object, first: i});
      this.runs.at(-1).end = i + 1;
    });
  }

  /** @return {string} the address of an image with a pixel for each cell */
  paint() {
    const canvas =
        d3.create('canvas').attr('width', this.nrColumns).attr('height', this.rows.length);
    const context = canvas.node().getContext('2d');
    const heat = d3.scaleLog().domain(this.range).clamp(true);
    for (const {row, column, weight} of this.cells.values()) {
      context.fillStyle = d3.interpolateViridis(weight > 0 ? heat(weight) : 0);
      context.fillRect(column, row, 1, 1);
    }
    return canvas.node().toDataURL();
  }

  /**
   * @param {D3Selection} layer
   * @param {Scale} x from columns
   * @param {Scale} y from rows
   */
  draw(layer, x, y) {
    addShape(layer, 'image.heat', {
      href: this.picture,
      x: x(0),
      y: y(0),
      width: x(this.nrColumns) - x(0),
      height: y(this.rows.length) - y(0),
      preserveAspectRatio: 'none',
    });
    for (const {first} of this.runs.slice(1))
      addShape(layer, 'line.border', {x2: x.range()[1], y1: y(first), y2: y(first)});
  }

  /**
   * The tallest objects first, and then as many as there is room for.
   * @param {D3Selection} layer whose origin is the heatmap's
   * @param {Scale} y from rows
   */
  drawLabels(layer, y) {
    const place = y.copy().clamp(true), taken = [];
    const spans = this.runs.map(run => ({...run, top: place(run.first), bottom: place(run.end)}));
    spans.sort((a, b) => (b.bottom - b.top) - (a.bottom - a.top));
    for (const {object, first, end, top, bottom} of spans.filter(span => span.bottom > span.top)) {
      const middle = (top + bottom) / 2;
      addShape(layer, 'rect.bracket',
               {x: -6, width: 3, y: top + .5, height: Math.max(bottom - top - 1, 1)});
      if (taken.some(other => Math.abs(other - middle) < LABEL_HEIGHT)) continue;
      taken.push(middle);
      addShape(layer, 'text.label', {x: -11, y: middle + 4, 'text-anchor': 'end'},
               shorten(object, 27));
      if (bottom - top < 4 * LABEL_HEIGHT) continue;
      const [from, to] =
          [Math.max(first, Math.floor(y.domain()[0])), Math.min(end, Math.ceil(y.domain()[1]))];
      addShape(layer, 'text', {x: -11, y: top + 11, 'text-anchor': 'end'}, this.rows[from].start);
      addShape(layer, 'text', {x: -11, y: bottom - 3, 'text-anchor': 'end'},
               this.rows[to - 1].last);
    }
  }

  /**
   * @param {number} column
   * @param {number} row
   * @return {string[]}
   */
  describe(column, row) {
    const {object, start, last} = this.rows[row];
    const cell = this.cells.get(row * this.nrColumns + column);
    return [
      object,
      `${start} to ${last}`,
      `${formatCount(cell?.seen ?? 0)} accesses seen`,
      isKnown(cell?.distance) && `mean reuse distance ${formatRough(cell.distance)} blocks`,
    ].filter(Boolean);
  }
}
