// SPDX-License-Identifier: GPL-2.0
// The timeline above the heatmap, on one axis of time: zooming, panning and selecting.

const EXPLORER = {
  left: 190,
  width: 990,
  timeline: 130,
  gap: 10,
  heatmap: 300,
  axis: 38
};
const ZOOM_PER_PIXEL = 1.003;
const PIXELS_PER_LINE = 20;

/**
 * @param {number} from
 * @param {number} length
 * @param {number} limit
 * @return {[number, number]} moved and cut to lie between 0 and the limit
 */
function confine(from, length, limit) {
  length = Math.min(Math.max(length, 1), limit);
  from = Math.min(Math.max(from, 0), limit - length);
  return [from, from + length];
}

/**
 * @param {number[]} ends in any order
 * @param {number} limit
 * @return {[number, number]} the whole cells that they touch
 */
function cellsBetween(ends, limit) {
  const [first, last] = d3.extent(ends, end => Math.min(Math.max(Math.floor(end), 0), limit - 1));
  return [first, last + 1];
}

class Explorer {
  /**
   * @param {D3Selection} card
   * @param {Report} report
   * @param {function(?Part, string): void} onSelect also gets the part in words
   */
  constructor(card, report, onSelect) {
    this.report = report;
    this.onSelect = onSelect;
    this.timeline = new Timeline(report);
    this.heatmap = new Heatmap(report);
    this.limits = [report.heatmap.columns, report.heatmap.rows.length];
    this.x = d3.scaleLinear().range([0, EXPLORER.width]);
    this.y = d3.scaleLinear().range([0, EXPLORER.heatmap]);
    /** @type {?Part} */
    this.part = null;

    const controls = add(card, 'div.controls');
    this.zoomButton =
        add(controls, 'button', 'Zoom to selection').on('click', () => this.zoomTo(this.part));
    add(controls, 'button', 'Zoom out').on('click', () => this.zoomTo(null));
    this.clearButton =
        add(controls, 'button', 'Clear selection').on('click', () => this.select(null));
    addLegend(controls, this.timeline.names.map((name, i) => [name, this.timeline.colorOf(i)]));
    this.addPanels(card);
    const [least, most] = this.heatmap.range.map(weight => this.formatWeight(weight));
    addRamp(card, `${least} or less`, `${most} in a cell`);
    this.zoomTo(null);
  }

  /** @param {number} weight */
  formatWeight(weight) {
    const unit = unitOf(this.report);
    return (isSampled(this.report) ? '≈ ' : '') +
        (unit === 'time' ? formatNanoseconds(weight) : `${formatRough(weight)} ${unit}`);
  }

  /** @param {D3Selection} card */
  addPanels(card) {
    const {left, width, timeline, gap, heatmap, axis} = EXPLORER;
    const bottom = timeline + gap + heatmap;
    const svg = addCanvas(card, left + width + 20, bottom + axis, 'Accesses by time and address');
    const text = (y, words) =>
        addShape(svg, 'text', {x: left - 11, y, 'text-anchor': 'end'}, words);
    text(14, 'phases');
    text(PHASE_HEIGHT + 16, this.formatWeight(this.timeline.most));
    text(PHASE_HEIGHT + 29, `in ${clockFormat(this.report)(columnLength(this.report))}`);
    text(timeline, '0');
    addShape(
        svg, 'text', {x: left + width / 2, y: bottom + axis - 3, 'text-anchor': 'middle'},
        this.report.heatmap.column_seconds ? 'time since the recording began' : 'accesses seen');
    this.upper = this.addPanel(svg, 0, timeline, false);
    this.lower = this.addPanel(svg, timeline + gap, heatmap, true);
    this.labels = addShape(svg, 'g', {transform: `translate(${left},${timeline + gap})`});
    this.axis = addShape(svg, 'g.axis', {transform: `translate(${left},${bottom})`});
  }

  /**
   * @param {D3Selection} svg
   * @param {number} y
   * @param {number} height
   * @param {boolean} hasRows
   * @return {D3Selection} the layer to draw in
   */
  addPanel(svg, y, height, hasRows) {
    const {left: x, width} = EXPLORER;
    const panel = addShape(svg, 'svg', {x, y, width, height});
    const layer = add(panel, 'g');
    const surface = addShape(panel, 'rect.surface', {width, height});
    const pointer = () => d3.mouse(layer.node());
    surface.call(this.dragging(pointer, hasRows));
    surface.on('wheel', () => this.zoomByWheel(pointer(), hasRows));
    addTooltip(surface, () => this.describe(pointer(), hasRows));
    return layer;
  }

  /**
   * @param {function(): number[]} pointer
   * @param {boolean} hasRows
   */
  dragging(pointer, hasRows) {
    let start, last;
    return d3.drag()
        .touchable(false)
        .on('start', () => start = last = pointer())
        .on('drag',
            () => {
              if (d3.event.sourceEvent.shiftKey)
                this.pan(last, pointer(), hasRows);
              else
                this.part = this.partBetween(start, pointer(), hasRows);
              last = pointer();
              this.draw();
            })
        .on('end', () => this.select(last === start ? this.partAt(start, hasRows) : this.part));
  }

  /**
   * @param {number[]} from
   * @param {number[]} to
   * @param {boolean} hasRows
   * @return {Part}
   */
  partBetween(from, to, hasRows) {
    const cells = (scale, i) => cellsBetween([from[i], to[i]].map(scale.invert), this.limits[i]);
    return {columns: cells(this.x, 0), rows: hasRows ? cells(this.y, 1) : null};
  }

  /**
   * A click selects a phase, or else clears the selection.
   * @param {number[]} point
   * @param {boolean} hasRows
   * @return {?Part}
   */
  partAt(point, hasRows) {
    const phase = !hasRows && this.timeline.phaseAt(this.x.invert(point[0]));
    if (!phase) return null;
    const [from, to] = phase.columns.map(Math.round);
    return {columns: cellsBetween([from, Math.max(from, to - 1)], this.limits[0]), rows: null};
  }

  /** @param {boolean} hasRows @return {Scale[]} the scales that a panel moves */
  scalesOf(hasRows) {
    return hasRows ? [this.x, this.y] : [this.x];
  }

  /**
   * @param {number[]} from
   * @param {number[]} to
   * @param {boolean} hasRows
   */
  pan(from, to, hasRows) {
    this.scalesOf(hasRows).forEach((scale, i) => {
      const [first, end] = scale.domain();
      const step = scale.invert(from[i]) - scale.invert(to[i]);
      scale.domain(confine(first + step, end - first, this.limits[i]));
    });
  }

  /**
   * @param {number[]} point stays where it is
   * @param {boolean} hasRows
   */
  zoomByWheel(point, hasRows) {
    const factor = ZOOM_PER_PIXEL ** (d3.event.deltaY * (d3.event.deltaMode ? PIXELS_PER_LINE : 1));
    const scales = this.scalesOf(hasRows);
    // With nothing left to zoom out of, the wheel scrolls the page.
    if (factor >= 1 &&
        scales.every((scale, i) => scale.domain()[1] - scale.domain()[0] >= this.limits[i]))
      return;
    d3.event.preventDefault();
    scales.forEach((scale, i) => {
      const [first, end] = scale.domain(), fixed = scale.invert(point[i]);
      const length = Math.max((end - first) * factor, 1);
      scale.domain(
          confine(fixed - (fixed - first) * length / (end - first), length, this.limits[i]));
    });
    this.draw();
  }

  /** @param {?Part} part null for all */
  zoomTo(part) {
    this.x.domain(part?.columns ?? [0, this.limits[0]]);
    this.y.domain(part?.rows ?? [0, this.limits[1]]);
    this.draw();
  }

  /** @param {?Part} part */
  select(part) {
    this.part = part;
    this.draw();
    this.onSelect(part, part ? this.inWords(part) : '');
  }

  /** @param {Part} part */
  inWords({columns, rows}) {
    const times = columns.map(clockOf(this.report)).map(clockFormat(this.report)).join(' to ');
    const all = this.heatmap.rows;
    return (this.report.heatmap.column_seconds ? times : `accesses ${times}`) +
        (rows ? `, addresses ${all[rows[0]].start} to ${all[rows[1] - 1].last}` : '');
  }

  /**
   * @param {number[]} point
   * @param {boolean} hasRows
   */
  describe(point, hasRows) {
    const {columns, rows} = this.partBetween(point, point, hasRows);
    const column = Math.min(Math.max(this.x.invert(point[0]), columns[0]), columns[1] - 1e-6);
    const details =
        rows ? this.heatmap.describe(columns[0], rows[0]) : this.timeline.describe(column);
    return [this.inWords({columns, rows: null}), ...details].join('\n');
  }

  draw() {
    const {x, y, part} = this;
    const time = x.copy().domain(x.domain().map(clockOf(this.report)));
    this.timeline.draw(this.upper.text(''), x, EXPLORER.timeline);
    this.heatmap.draw(this.lower.text(''), x, y);
    this.heatmap.drawLabels(this.labels.text(''), y);
    this.axis.call(d3.axisBottom(time).ticks(8).tickFormat(clockFormat(this.report)));
    for (const button of [this.zoomButton, this.clearButton]) button.property('disabled', !part);
    if (!part) return;
    const [left, right] = part.columns.map(x);
    const [top, bottom] = (part.rows ?? [0, this.limits[1]]).map(y);
    addShape(this.upper, 'rect.selected',
             {x: left, width: right - left, height: EXPLORER.timeline});
    addShape(this.lower, 'rect.selected',
             {x: left, width: right - left, y: top, height: bottom - top});
  }
}

/**
 * @param {D3Selection} cards
 * @param {Report} report
 * @param {function(?Part, string): void} onSelect
 */
function addExplorer(cards, report, onSelect) {
  if (!report.heatmap.rows.length)
    return addAbsence(cards, 'timeline', 'Timeline and heatmap', 'no range of addresses is hot.');
  const card = addCard(cards, {
    id: 'timeline',
    title: 'Accesses by time and address',
    note:
        'Drag, or click a phase, to filter the tables below. The wheel zooms; drag with Shift to pan.',
    wide: true,
  });
  new Explorer(card, report, onSelect);
}
