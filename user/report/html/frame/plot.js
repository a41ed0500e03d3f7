// SPDX-License-Identifier: GPL-2.0
// Axes, curves with bounds, and histograms.

/**
 * @typedef {Object} Axis
 * @property {Scale} scale one of D3's, whose range the plot sets
 * @property {string} label with its unit
 * @property {function(*): string} format
 * @property {Array=} ticks
 */
/** @typedef {{svg: D3Selection, x: Scale, y: Scale}} Plot */

const PLOT = {
  width: 570,
  height: 250,
  left: 72,
  right: 24,
  top: 18,
  bottom: 40
};
const TICKS_MAX = 7;

/**
 * @param {D3Selection} parent
 * @param {number} width
 * @param {number} height
 * @param {string} label for those who cannot see it
 */
function addCanvas(parent, width, height, label) {
  return add(parent, 'svg')
      .attr('viewBox', `0 0 ${width} ${height}`)
      .attr('role', 'img')
      .attr('aria-label', label);
}

/**
 * @param {D3Selection} parent
 * @param {string} tag as for add()
 * @param {Object<string, *>} attributes
 * @param {string=} text
 */
function addShape(parent, tag, attributes, text) {
  const shape = add(parent, tag, text);
  for (const [name, value] of Object.entries(attributes)) shape.attr(name, value);
  return shape;
}

/**
 * @template T
 * @param {Array<T>} values
 * @return {Array<T>} as many as an axis has room for, evenly spaced
 */
const fewTicks = values => values.filter((_, i) => i % Math.ceil(values.length / TICKS_MAX) === 0);

/**
 * @param {number[]} values above 0
 * @param {string} label
 * @param {Format} format
 * @return {Axis} logarithmic, with ticks at powers of two
 */
function powersAxis(values, label, format) {
  const first = Math.floor(Math.log2(d3.min(values)));
  const last = Math.max(Math.ceil(Math.log2(d3.max(values))), first + 1);
  const ticks = fewTicks(d3.range(first, last + 1)).map(power => 2 ** power);
  return {scale: d3.scaleLog().domain([2 ** first, 2 ** last]), label, format, ticks};
}

/**
 * @param {number[]} values
 * @param {string} label
 * @param {Format} format
 * @return {Axis} one that includes 0
 */
function linearAxis(values, label, format) {
  const [least, most] = d3.extent([0, ...values]);
  const scale = d3.scaleLinear().domain([least, most > least ? most : 1]).nice(5);
  return {scale, label, format, ticks: scale.ticks(5)};
}

/**
 * @param {D3Selection} parent
 * @param {Axis} across
 * @param {Axis} up
 * @return {Plot}
 */
function addPlot(parent, across, up) {
  const {width, height, left, right, top, bottom} = PLOT;
  const svg = addCanvas(parent, width, height, `${up.label} by ${across.label}`);
  const x = across.scale.range([left, width - right]);
  const y = up.scale.range([height - bottom, top]);
  addShape(svg, 'g.axis', {
    transform: `translate(0,${height - bottom})`
  }).call(d3.axisBottom(x).tickValues(across.ticks).tickFormat(across.format).tickSizeOuter(0));
  addShape(svg, 'g.axis', {transform: `translate(${left},0)`})
      .call(
          d3.axisLeft(y).tickValues(up.ticks).tickFormat(up.format).tickSize(left + right - width))
      .select('path')
      .remove();
  addShape(svg, 'text', {x: d3.mean(x.range()), y: height - 4, 'text-anchor': 'middle'},
           across.label);
  addShape(svg, 'text',
           {transform: `translate(12,${d3.mean(y.range())}) rotate(-90)`, 'text-anchor': 'middle'},
           up.label);
  return {svg, x, y};
}

/**
 * Solid where it is exact; else dashed, in a band for its bounds.
 * @param {Plot} plot
 * @param {Object[]} points each an Estimate, with its place
 * @param {function(Object): number} place on the horizontal axis
 * @param {function(Object): string} describe
 */
function drawCurve({svg, x, y}, points, place, describe) {
  const across = point => x(place(point));
  const band = d3.area()
                   .x(across)
                   .y0(point => y(point.low))
                   .y1(point => y(point.high))
                   .defined(point => isKnown(point.low) && isKnown(point.high));
  const known = points.filter(point => isKnown(point.value));
  const line = d3.line().x(across).y(point => y(point.value));
  addShape(svg, 'path.band', {d: band(points)});
  addShape(svg, 'path.curve', {d: line(known)}).classed('estimate', !known.every(isExact));
  for (const point of known) {
    const dot = addShape(svg, 'circle.point', {cx: across(point), cy: y(point.value), r: 3.5});
    addTooltip(dot.classed('estimate', !isExact(point)), () => describe(point));
  }
}

/**
 * @param {D3Selection} parent
 * @param {Array<{label: string, share: number, detail?: string}>} bins with different labels
 * @param {{across: string, up: string, isEstimate?: boolean}} options
 */
function addHistogram(parent, bins, {across, up, isEstimate}) {
  const labels = bins.map(bin => bin.label);
  const scale = d3.scaleBand().domain(labels).padding(bins.length < 4 ? 0.6 : 0.2);
  const ticks = fewTicks([...labels].reverse());
  const {svg, x, y} = addPlot(parent, {scale, label: across, format: String, ticks},
                              linearAxis(bins.map(bin => bin.share), up, d3.format('~%')));
  for (const {label, share, detail} of bins) {
    const height = share > 0 ? Math.max(y(0) - y(share), 1) : 0;
    const column =
        addShape(svg, 'rect.column', {x: x(label), width: x.bandwidth(), y: y(0) - height, height});
    addTooltip(column.classed('estimate', Boolean(isEstimate)),
               () => `${detail ?? label}: ${formatPercent(share)}`);
  }
}
