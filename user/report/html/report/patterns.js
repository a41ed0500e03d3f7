// SPDX-License-Identifier: GPL-2.0
// Gathers and scatters: their offsets, their steps, and how often each step comes.

/** @param {{from: ?number, to: ?number}} bin */
function labelOfSteps({from, to}) {
  if (!isKnown(from) || !isKnown(to))
    return isKnown(to) ? `≤ ${formatRough(to)}` : `≥ ${formatRough(from)}`;
  if (from === to) return formatRough(from);
  return from < 0 ? `${formatRough(to)}…` : `${formatRough(from)}…`;
}

/** @param {?number} median rounded down to a power of two */
function describeMedian(median) {
  if (!isKnown(median)) return '';
  const end = median > 1 ? ` to ${formatCount(2 * median - 1)}` : '';
  return `, with a median step of ${formatCount(median)}${end}`;
}

/**
 * @param {D3Selection} parent
 * @param {Object} part of a pattern
 */
function drawOffsets(parent, {offsets, spacing, holes_closed: holes}) {
  add(parent, 'h3', 'Offsets');
  const {svg, x, y} =
      addPlot(parent, linearAxis([offsets.length * spacing], 'accesses seen', formatRough),
              linearAxis(offsets, 'offset in elements', formatRough));
  const dots =
      offsets.map((offset, i) => `M${x(i * spacing).toFixed(1)},${y(offset).toFixed(1)}h0`);
  addShape(svg, 'path.dots', {d: dots.join('')});
  addNote(parent, spacing > 1 && `One access in ${formatCount(spacing)}.`);
  addNote(parent, holes > 0 && `${formatCount(holes)} unused ranges are closed up.`);
}

/**
 * @param {D3Selection} parent
 * @param {Object} part of a pattern
 */
function drawSteps(parent, {first}) {
  const steps = d3.pairs(first, (from, to) => to - from);
  add(parent, 'h3', 'The first steps');
  const {svg, x, y} = addPlot(parent, linearAxis([steps.length], 'access', formatCount),
                              linearAxis(steps, 'step in elements', formatRough));
  const line = d3.line().curve(d3.curveStepAfter).x((_, i) => x(i)).y(step => y(step));
  addShape(svg, 'path.curve', {d: line(steps)});
}

/**
 * @param {D3Selection} parent
 * @param {Object} part of a pattern
 */
function drawStepHistogram(parent, {steps}) {
  add(parent, 'h3', 'All steps seen');
  const bins = steps.histogram.map(
      bin => ({
        label: labelOfSteps(bin),
        detail: `${formatCount(bin.from) || 'up'} to ${formatCount(bin.to) || 'any'} elements`,
        share: bin.count / steps.count,
      }));
  addHistogram(parent, bins, {across: 'step in elements', up: 'share of steps'});
}

/**
 * @param {D3Selection} parent
 * @param {Object} pattern
 */
function drawPattern(parent, pattern) {
  for (const part of pattern.parts) {
    add(parent, 'p',
        `${part.role}: ${formatCount(part.seen)} ${part.kind}s seen, of elements of ` +
            `${formatBytes(part.element_size)}${describeMedian(part.steps.median)}.`);
    const plots = add(parent, 'div.three');
    drawOffsets(add(plots, 'div'), part);
    drawSteps(add(plots, 'div'), part);
    if (part.steps.histogram?.length) drawStepHistogram(add(plots, 'div'), part);
  }
}

/**
 * @param {D3Selection} main
 * @param {Report} report
 */
function addPatterns(main, report) {
  const {patterns} = report;
  if (!patterns) return;
  const cards = addSection(main, 'gathers', 'Gathers and scatters');
  if (!patterns.length)
    return addAbsence(cards, 'patterns', 'None',
                      hasOnlyPoints(report) ? NEEDS_WINDOWS : '"msctl patterns" says why.');
  const card = addCard(cards, {id: 'patterns', title: 'Instructions that jump about', wide: true});
  const choose = addChoice(
      card, patterns,
      pattern =>
          `${pattern.kernel}, ${formatEstimate(shareOf(pattern), formatPercent)}: ${pattern.name}`,
      drawPattern);
  card.on('reveal', () => choose(pattern => pattern.name.endsWith(d3.event.detail)));
}
